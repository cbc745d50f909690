//go:build sdks

package bullmq

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSchedulesFireWhenTheirSchedulersWould(t *testing.T) {
	inBothVersions(t, func(t *testing.T, f *fixture) {
		const timings = `
			const patterns = ["0 9 * * MON-FRI", "15 30 4 * * *", "0 12 L * *", "0 12 * * 5L", "0 12 * * 1#2", "0 12 1,15 * 3",
				"0 12 */2 * 1", "0 12 1 * */2", "0 12 */5 * ?", "5/20  9-17/2 * jan-mar 7", "@weekly"];
			if (!bullmq.Repeat) patterns.push("@weekdays", "@minutely"); // only version 6 has these
			const intervals = [1, 20, 60, 900, 3600, 4 * 3600, 86400, 7 * 86400].map((secs) => secs * 1000);
			const gaps = (times) => times.slice(1).map((time, i) => time - times[i]);`
		f.js(timings + `
			for (const pattern of patterns) await mail.upsertJobScheduler(pattern, { pattern, tz: "Asia/Tokyo" });
			for (const every of [...intervals, 90_000]) await mail.upsertJobScheduler("every " + every, { every });
			await mail.upsertJobScheduler("template", { pattern: "0 0 1 1 *" },
				{ name: "digest", data: [7], opts: { attempts: 3, backoff: 5000, priority: 2 } });`)
		output := f.copy(0, "mail")
		require.Contains(t, output, "now count from the copy (1)")
		require.Contains(t, output, "taken as UTC; see --timezone (1)")
		f.js(timings + `
			const schedule = (id) => qf.cron.getByName("mail:" + id);
			const coming = async (id) => (await qf.cron.next((await schedule(id)).id, { count: 40 })).times.map(Number);
			for (const pattern of patterns) {
				const times = await coming(pattern);
				const expected = times.slice(0, -1).map((time) => bullmq.getNextMillis(time, { pattern, tz: "Asia/Tokyo" }));
				assert.deepEqual(times.slice(1), expected, pattern);
			}
			for (const every of intervals) {
				const times = await coming("every " + every);
				const { next } = await mail.getJobScheduler("every " + every);
				assert.deepEqual([...new Set(gaps(times))], [every]);
				assert.equal(times[1] % every, (next - (next % 1000)) % every);
			}
			assert.equal((await schedule("every 90000")).cron_expr, "@every 90s");

			const { queue_name, task_name, payload, config } = await qf.jobs.get(await qf.cron.run((await schedule("template")).id));
			assert.deepEqual([queue_name, task_name, payload], ["mail", "digest", { value: [7] }]);
			assert.deepEqual([config.max_retries, config.retry_delay_secs, config.priority], [2, 5, -2]);`)
	})
}

func TestASchedulerOwnsItsNextJob(t *testing.T) {
	inBothVersions(t, func(t *testing.T, f *fixture) {
		f.js(`
			const daily = { every: 24 * HOUR };
			await mail.upsertJobScheduler("retried", daily, { opts: { attempts: 2, backoff: HOUR } });
			await fail(await take());
			await mail.upsertJobScheduler("due", daily);
			await queue("sms").upsertJobScheduler("due", daily);`)
		require.Equal(t, lines(
			"mail: copied 2 jobs and 2 schedulers, found 0 already there, and left 0",
			"sms: copied 1 job and 1 scheduler, found 0 already there, and left 0",
		), f.copy(0, "--all"))

		// The next run falls due in Redis too, but the schedule has it.
		f.js(`
			assert.deepEqual((await copies()).map((job) => job.task_name), ["due", "retried"]);
			await mail.promoteJobs();
			await qf.cron.upsert({ name: "mail:due", schedule: "@yearly", task: "due", queue: "mail" });
			await queue("mail", { prefix: "other" }).upsertJobScheduler("retried", { pattern: "@yearly", tz: "UTC" });`)
		require.Equal(t, lines(
			"mail: note: schedules exist with another timing or task, and were not changed (1)",
			"mail: copied 0 jobs and 0 schedulers, found 4 already there, and left 0",
		), f.copy(0, "mail"))
		require.Contains(t, f.copy(incomplete, "mail", "--prefix=other"), "has taken its name")
	})
}

func TestSchedulersThatCannotBeCarriedAreListed(t *testing.T) {
	inBothVersions(t, func(t *testing.T, f *fixture) {
		f.js(`
			const [pattern, tz] = ["0 9 1 1 *", "UTC"];
			await mail.upsertJobScheduler("limit", { pattern, tz, limit: 3 });
			await mail.upsertJobScheduler("end", { pattern, tz, endDate: "2099-01-01" });
			await mail.upsertJobScheduler("start", { pattern, tz, startDate: "2099-01-01" });
			await mail.upsertJobScheduler("fast", { every: 1500 });
			await mail.upsertJobScheduler("ambiguous", { pattern: "0 9 1-31 * 1", tz });
			await mail.upsertJobScheduler("offset", { pattern, tz: "UTC+3" });
			await queue("mail", { settings: { repeatStrategy: (now) => now + HOUR } }).upsertJobScheduler("rrule", { pattern: "FREQ=DAILY" });
			for (const [id, pattern] of [["random", "H 9 * * *"], ["unreadable", "0 99 * * *"]]) {
				await mail.upsertJobScheduler(id, { pattern: "0 9 1 1 *" });
				await redis.hset("bull:mail:repeat:" + id, "pattern", pattern);
			}
			process.env.TZ = "Asia/Tokyo";
			await mail.upsertJobScheduler("local", { pattern });`)
		for _, flags := range [][]string{{"mail", "--dry-run"}, {"mail"}} {
			output := f.copy(incomplete, flags...)
			require.Contains(t, output, " 0 jobs and 0 schedulers,")
			for id, reason := range map[string]string{
				"limit": "has a limit", "end": "has an end date", "start": "start date", "fast": "whole number of seconds",
				"ambiguous": "versions disagree", "offset": "not an IANA name", "rrule": "plain cron fields", "local": "it is not UTC",
				"random": "plain cron fields", "unreadable": "cannot read its pattern",
			} {
				require.Regexp(t, `left: scheduler "`+id+`": .*`+reason, output)
			}
		}
		require.Contains(t, f.copy(incomplete, "mail", "--timezone", "asia/tokyo"), "copied 0 jobs and 1 scheduler,")
		f.js(`assert.equal((await qf.cron.getByName("mail:local")).timezone, "Asia/Tokyo");`)
	})
}

func TestLegacyRepeatablesAreCarriedByEitherVersion(t *testing.T) {
	inBothVersions(t, func(t *testing.T, f *fixture) {
		old := *f
		old.dir = bullmq5.dir(t)
		old.js(`
			const repeat = { pattern: "0 9 1 1 *", tz: "Europe/Paris" };
			await mail.add("hashed", { n: 1 }, { repeat, attempts: 4 });
			await mail.add("interval", { n: 2 }, { repeat: { every: 1000 * HOUR, key: "interval" } });
			await mail.add("limited", {}, { repeat: { ...repeat, limit: 2, key: "limited" } });
			// Version 5 keeps using a key of the oldest form, which had no hash.
			const key = "oldest:::Europe/Paris:0 9 1 1 *";
			await redis.zadd("bull:mail:repeat", 1, key);
			await mail.add("oldest", { n: 3 }, { repeat });
			await redis.del("bull:mail:repeat:" + key);`)
		output := f.copy(incomplete, "mail")
		require.Contains(t, output, `left: scheduler "limited": it has a limit`)
		require.Contains(t, output, "copied 0 jobs and 3 schedulers, found 0 already there, and left 1")
		require.Equal(t, lines(
			"hashed 0 9 1 1 * Europe/Paris 1 3",
			"interval @every 3600000s UTC 2 0",
			"oldest 0 9 1 1 * Europe/Paris 3 0",
		), f.js(`
			for (const { name } of (await qf.cron.list()).crons.sort((a, b) => a.task_name.localeCompare(b.task_name))) {
				const s = await qf.cron.getByName(name);
				console.log([s.task_name, s.cron_expr, s.timezone, s.payload.n, s.config.max_retries].join(" "));
			}`))
	})
}
