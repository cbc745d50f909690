//go:build sdks

package bullmq

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/harness"
)

func TestJobsRunInTheOrderThatBullMQWouldRunThem(t *testing.T) {
	inBothVersions(t, func(t *testing.T, f *fixture) {
		f.js(`
			await mail.add("overdue", {}, { delay: 1, timestamp: Date.now() - HOUR });
			await mail.add("overdue urgent", {}, { delay: 1, timestamp: Date.now() - HOUR, priority: 1 });
			await mail.add("least", {}, { priority: 2 ** 21 - 1 });
			await fill(0, 1100, { priority: 7 });
			await fill(2000, 1100);
			await mail.add("urgent", {}, { priority: 1 });
			await mail.add("lifo", {}, { lifo: true });
			await (await mail.add("raised", {}, { priority: 9 })).changePriority({ priority: 7, lifo: true });
			await (await mail.add("lowered", {})).changePriority({ priority: 3 });`)
		require.Equal(t, "mail: copied 2207 jobs and 0 schedulers, found 0 already there, and left 0\n", f.copy(0, "mail"))
		f.js(`
			const order = [];
			for (let job; (job = await take()); ) order.push(job.name);
			assert.equal(order.length, 2207);
			assert.deepEqual(await drain(), order);`)
	})
}

func TestJobsKeepTheirSettings(t *testing.T) {
	inBothVersions(t, func(t *testing.T, f *fixture) {
		f.js(`
			await mail.add("tried", {}, { attempts: 5, backoff: { type: "exponential", delay: HOUR } });
			await fail(await take());
			await mail.add("plain", { to: "é😀\u0000" }, { jobId: "welcome-42" });
			await mail.add("at once", {}, { attempts: 3 });
			await mail.add("fixed", {}, { attempts: 2, backoff: 200 });
			await mail.add("jitter", {}, { attempts: 2, backoff: { type: "fixed", delay: 8000, jitter: 0.5 } });
			await mail.add("for ever", {}, { attempts: Number.MAX_SAFE_INTEGER });
			await mail.add("unused custom", {}, { backoff: { type: "mine" } });
			await mail.add("later", {}, { timestamp: Date.UTC(2090, 0), delay: 1234, priority: 4 });
			for (const data of [[1], "text", 0, null, undefined]) await mail.add("data " + data, data);
			await redis.hset("bull:mail:" + (await mail.add("big number", {})).id, "data", '{"id":12345678901234567891}');`)
		require.Equal(t, lines(
			"mail: note: backoffs were rounded to whole seconds, of at most 30 days (1)",
			"mail: note: attempts were cut to 1001 (1)",
			"mail: copied 14 jobs and 0 schedulers, found 0 already there, and left 0",
		), f.copy(0, "mail"))
		f.js(`
			const jobs = await copiesByTask();
			const retries = ({ config: c }) => [c.max_retries, c.retry_backoff, c.retry_delay_secs, c.jitter_factor];
			assert.deepEqual(retries(jobs.tried), [3, "exponential", 7200, 0]);
			assert.equal(jobs.tried.config.retry_max_delay_secs, 30 * 24 * 3600);
			assert.equal(+jobs.tried.scheduled_at, Math.floor((await redis.zscore("bull:mail:delayed", 1)) / 4096));
			assert.deepEqual(retries(jobs["at once"]), [2, "fixed", 0, 0]);
			assert.deepEqual(retries(jobs.fixed), [1, "fixed", 1, 0]);
			assert.deepEqual(retries(jobs.jitter), [1, "fixed", 6, 1 / 3]); // 4 to 8 s
			assert.equal(jobs["for ever"].config.max_retries, 1000);
			assert.equal(jobs.plain.config.max_retries, 0);
			assert.deepEqual(jobs.plain.payload, { to: "é😀\u0000" });
			assert.deepEqual(jobs.plain.metadata, { bullmq_id: "welcome-42", queueflow: { tags: ["from-bullmq"] } });
			assert.deepEqual([+jobs.later.scheduled_at, jobs.later.config.priority], [Date.UTC(2090, 0) + 1234, -4]);
			for (const value of [[1], "text", 0, null]) assert.deepEqual(jobs["data " + value].payload, { value });
			assert.deepEqual(jobs["data undefined"].payload, {});
			const reply = await fetch(process.env.QUEUEFLOW_SERVER_URL + "/api/v1/jobs/" + jobs["big number"].id, {
				headers: { authorization: "Bearer ` + harness.AcmeToken + `" },
			});
			assert.match(await reply.text(), /12345678901234567891/);`)
	})
}

func TestOnlyTheHolderOfADeduplicationIDKeepsIt(t *testing.T) {
	inBothVersions(t, func(t *testing.T, f *fixture) {
		f.js(`
			await mail.add("released", {}, { deduplication: { id: "a" } });
			await mail.removeDeduplicationKey("a");
			await mail.add("unique", {}, { deduplication: { id: "a" } });
			await mail.add("throttled", {}, { deduplication: { id: "b", ttl: HOUR } });
			await mail.add("long", {}, { deduplication: { id: "c".repeat(256) } });`)
		require.Equal(t, lines(
			"mail: note: deduplication ids were dropped, as they are not valid keys (1)",
			"mail: copied 4 jobs and 0 schedulers, found 0 already there, and left 0",
		), f.copy(0, "mail"))
		f.js(`
			const jobs = await copiesByTask();
			const enqueue = (dedupe) => qf.jobs.enqueue({ task: "new", queue: "mail", dedupe });
			assert.equal(jobs.released.metadata.queueflow.dedupe, undefined);
			assert.equal(await enqueue({ key: "a" }), jobs.unique.id);
			await qf.jobs.cancel(jobs.throttled.id);
			assert.equal(await enqueue({ key: "b", mode: "throttle", secs: 3600 }), jobs.throttled.id);
			assert.ok(jobs.throttled.metadata.queueflow.dedupe.secs < 3600);`)
	})
}

func TestAPauseAndLimitsAreCarriedOnce(t *testing.T) {
	inBothVersions(t, func(t *testing.T, f *fixture) {
		f.js(`
			await fill(0, 2);
			await mail.pause();
			await fill(2, 1);
			await mail.setGlobalConcurrency(9);
			await mail.setGlobalRateLimit(100, 1500);
			await qf.queues.setSettings("mail", { concurrency: 5, events: true });`)
		require.Contains(t, f.copy(0, "mail"), "starts paused")
		f.js(`
			assert.deepEqual(await drain(), []);
			assert.deepEqual(await qf.queues.settings("mail"), { concurrency: 5, events: true, rate: { limit: 100, per_secs: 1.5 } });
			await qf.system.resumeQueue("mail");
			await fill(3, 1);
			const other = queue("other");
			await other.pause();`)
		require.Equal(t, "mail: copied 1 job and 0 schedulers, found 3 already there, and left 0\n", f.copy(0, "mail"))
		require.NotContains(t, f.copy(0, "other", "--no-pause"), "paused")
		f.js(`assert.deepEqual(await drain(), ["n0", "n1", "n2", "n3"]);`)
	})
}

func TestWhatCannotBeCarriedIsListed(t *testing.T) {
	inBothVersions(t, func(t *testing.T, f *fixture) {
		f.js(`
			const add = (jobId, name = "t", data = {}, opts) => mail.add(name, data, { jobId, ...opts });
			const flows = new bullmq.FlowProducer({ connection });
			const node = (jobId, children) => ({ name: "t", queueName: "mail", opts: { jobId }, children });
			const nested = (levels) => (levels ? { a: nested(levels - 1) } : 0);
			await add("dead");
			await fail(await take());
			await add("busy");
			await take();
			await flows.add(node("ready", [node("done")]));
			await (await take()).moveToCompleted(1, "token", false);
			await flows.add(node("parent", [node("child")]));
			await add("custom", "t", {}, { attempts: 2, backoff: { type: "mine" } });
			await add("largest", "t", { a: "x".repeat(2 ** 20 - 8) });
			await add("largest too", "t", "x".repeat(2 ** 20 - 12));
			await add("large", "t", { a: "x".repeat(2 ** 20 - 7) });
			await add("deepest", "t", nested(128));
			await add("deep", "t", nested(129));
			await add("blank", " ");
			await add("\u001b[2J\u009b", "a\nb");
			await add("long", "é".repeat(128));
			await add("corrupt");
			await redis.hset("bull:mail:corrupt", "data", '{},"task_name":"other"');
			await add("stalled");
			await redis.hset("bull:mail:stalled", "defa", "job stalled more than allowable limit");
			await queue("two words").add("t", {});`)
		left := lines(
			`mail: note: the failed set, with 1 job, is not copied`,
			`mail: left: job "busy": it is active: a worker holds it, or died holding it`,
			`mail: left: job "ready": it is part of a flow`,
			`mail: left: job "child": it is part of a flow`,
			`mail: left: job "custom": it has the custom backoff "mine"; see --custom-backoff`,
			`mail: left: job "large": its data is 1048577 bytes, and a payload holds 1 MiB`,
			`mail: left: job "deep": its data is over 128 levels deep`,
			`mail: left: job "blank": its name is blank`,
			`mail: left: job "\u001b[2J\u009b": its name has control characters, or is not UTF-8`,
			`mail: left: job "long": its name is over 255 bytes`,
			`mail: left: job "corrupt": its field data is not JSON`,
			`mail: left: job "stalled": BullMQ is about to fail it: "job stalled more than allowable limit"`,
			`mail: left: job "parent": it is part of a flow`,
		)
		misnamed := "two words: left: the queue's name has spaces; give it another with QUEUE:NEW_NAME"

		require.Equal(t, left+lines("mail: would copy 3 jobs and 0 schedulers, and leave 12", misnamed), f.copy(incomplete, "--all", "--dry-run"))
		require.Equal(t, left+lines("mail: copied 3 jobs and 0 schedulers, found 0 already there, and left 12", misnamed), f.copy(incomplete, "--all"))

		again := f.copy(incomplete, "--all", "two words:two-words", "--custom-backoff", "30")
		require.Contains(t, again, "mail: copied 1 job and 0 schedulers, found 3 already there, and left 11")
		f.js(`
			assert.equal((await copies()).at(-1).config.retry_delay_secs, 30);
			assert.equal((await copies("two-words")).length, 1);`)
	})
}
