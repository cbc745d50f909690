//go:build sdks

package bullmq

import (
	"net/http"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRedisIsNotChanged(t *testing.T) {
	inBothVersions(t, func(t *testing.T, f *fixture) {
		// BullMQ's own getters would delete the marker and the broken scheduler, and rewrite the meta.
		f.js(`
			await fill(0, 3);
			await fill(3, 3, { priority: 1 });
			await fill(6, 3, { delay: HOUR });
			await mail.upsertJobScheduler("nightly", { pattern: "0 2 1 1 *", tz: "UTC" });
			await redis.rpush("bull:mail:wait", "0:0");
			await redis.zadd("bull:mail:repeat", 1, "broken");
			await redis.hset("bull:mail:meta", "opts.maxLenEvents", 5, "version", "old");`)
		dump := func() string {
			return f.run(0, "bash", "-ec", `
				cli() { redis-cli -p $REDIS_PORT "$@"; }
				cli info persistence | grep rdb_changes_since_last_save
				cli keys '*' | sort | while read -r key; do echo "$key"; cli pexpiretime "$key"; cli --no-raw dump "$key"; done`)
		}
		before := dump()
		require.Contains(t, before, "bull:mail:repeat:nightly")
		require.Contains(t, f.copy(incomplete, "--all", "--redis-url", "redis://"+f.redis), "copied 9 jobs and 1 scheduler,")
		require.Equal(t, before, dump())
	})
}

func TestARerunCopiesOnlyWhatIsNew(t *testing.T) {
	inBothVersions(t, func(t *testing.T, f *fixture) {
		f.js(`
			const same = { jobId: "same", timestamp: 1e12 };
			await mail.add("first", {}, same);
			await queue("sms").add("sms", {}, same);
			await queue("mail", { prefix: "{b*}" }).add("prefixed", {}, same);
			await mail.add("moved", {}, { jobId: "moved", delay: HOUR });`)
		require.Equal(t, lines(
			"mail: copied 2 jobs and 0 schedulers, found 0 already there, and left 0",
			"sms: copied 1 job and 0 schedulers, found 0 already there, and left 0",
		), f.copy(0, "--all"))
		require.Contains(t, f.copy(0, "--all", "--prefix", "{b*}"), "mail: copied 1 job ")
		f.js(`
			await qf.jobs.cancel((await copiesByTask()).moved.id);
			const moved = await mail.getJob("moved");
			await moved.promote();
			await moved.updateData({ step: 2 });
			await mail.remove("same");
			await mail.add("reused", {}, { jobId: "same" });
			await mail.add("added", {});`)
		require.Equal(t, "mail: copied 2 jobs and 0 schedulers, found 1 already there, and left 0\n", f.copy(0, "mail"))
		f.js(`assert.deepEqual(await drain(), ["first", "prefixed", "reused", "added"]);`)
	})
}

func TestFailuresMidwayDoubleNothingAndKeepTheOrder(t *testing.T) {
	t.Parallel()
	f := setup(t, bullmq6)
	f.js(`await fill(0, 5500);`)

	require.Contains(t, f.copy(failure, "mail", f.intercept(func(n int) int {
		return []int{http.StatusOK, http.StatusBadGateway, http.StatusOK, http.StatusInternalServerError}[n-1]
	})), "again is safe")

	require.Contains(t, f.copy(failure, "mail", f.intercept(func(int) int {
		_ = f.command("bash", "-c", "redis-cli -p $REDIS_PORT client kill user reader").Run() // the exit status shows if it worked
		return http.StatusOK
	})), "Redis at "+f.redis)

	require.Equal(t, "mail: copied 2500 jobs and 0 schedulers, found 3000 already there, and left 0\n", f.copy(0, "mail"))
	f.js(`assert.deepEqual(await drain(), Array.from({ length: 5500 }, (_, i) => "n" + i));`)
}

func TestAServerWithSmallBatchesGetsThemInOrder(t *testing.T) {
	t.Parallel()
	f := setup(t, bullmq6, "--max-batch=40")
	f.js(`await fill(0, 100);`)
	f.copy(0, "mail")
	f.js(`assert.deepEqual((await copies()).map((job) => job.task_name), Array.from({ length: 100 }, (_, i) => "n" + i));`)
}

func TestNoJobIsMissedWhileRedisChanges(t *testing.T) {
	inBothVersions(t, func(t *testing.T, f *fixture) {
		f.js(`await fill(0, 3500); await fill(3500, 3500, { delay: HOUR });`)
		changes := map[int]string{
			// The list moves up under the reader, and in version 5 gets another name.
			1: `for (let id = 1; id <= 300; id++) await mail.remove(String(id)); await mail.pause();`,
			// Jobs that are yet to be read go to a state that has been.
			4: `for (let id = 6900; id <= 7000; id++) await (await mail.getJob(String(id))).promote();`,
		}
		output := f.copy(0, "mail", f.intercept(func(n int) int {
			if script, ok := changes[n]; ok {
				f.js(script)
			}
			return http.StatusOK
		}))
		require.Contains(t, output, "copied 7000 jobs")
		f.js(`assert.equal(Object.keys(await copiesByTask()).length, 7000);`)
	})
}

func TestAQueueThatKeepsChangingIsNotCalledDone(t *testing.T) {
	t.Parallel()
	f := setup(t, bullmq6)
	f.js(`await fill(0, 1);`)
	require.Equal(t, lines(
		"mail: left: the queue is still changing; stop its producers and workers, and run this again",
		"mail: copied 3 jobs and 0 schedulers, found 0 already there, and left 0",
	), f.copy(incomplete, "mail", f.intercept(func(int) int {
		f.js(`await mail.add("more", {});`)
		return http.StatusOK
	})))
}

func TestPagingSkipsNothingThatStays(t *testing.T) {
	t.Parallel()
	script, err := os.ReadFile("testdata/walk.cjs")
	require.NoError(t, err)
	f := &fixture{t: t, dir: noBullMQ.dir(t)}
	require.Equal(t, "2000 walks\n", f.run(0, "node", "--eval", string(script)))
}
