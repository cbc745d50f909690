// What the tests' scripts have in scope.
import assert from "node:assert/strict";
import { QueueFlow } from "@queueflow/sdk";
import * as bullmq from "bullmq";
import Redis from "ioredis";

const qf = new QueueFlow();
const connection = { host: "127.0.0.1", port: Number(process.env.REDIS_PORT) };
const redis = new Redis({ ...connection, lazyConnect: true });
const queue = (name, options) => new bullmq.Queue(name, { connection, ...options });
const mail = queue("mail");
const HOUR = 3_600_000;

/** Adds jobs to mail that are named for their numbers, from `first` on. */
const fill = (first, count, opts) =>
  mail.addBulk(Array.from({ length: count }, (_, i) => ({ name: `n${first + i}`, data: {}, opts })));

let worker;
/** Makes mail's next job active, and returns it. */
function take() {
  worker ??= new bullmq.Worker("mail", null, { connection, lockDuration: HOUR });
  return worker.getNextJob("token", { block: false });
}

const fail = (job) => job.moveToFailed(new Error("no"), "token", false);

/** Returns the jobs of a queue in QueueFlow, oldest first. */
async function copies(name = "mail") {
  const jobs = [];
  for await (const job of qf.jobs.iterate({ queue: name, orderBy: "created_at ASC", limit: 1000 })) jobs.push(job);
  return jobs;
}

const copiesByTask = async () => Object.fromEntries((await copies()).map((job) => [job.task_name, job]));

/** Leases all that is due on mail in QueueFlow, and returns the tasks in that order. */
async function drain() {
  const tasks = [];
  for (;;) {
    const { jobs } = await qf.worker.exchange("mail", { max_jobs: 1000, lease_secs: 3600, wait_secs: 0 });
    if (jobs.length === 0) return tasks;
    tasks.push(...jobs.map(({ job }) => job.task_name));
  }
}
