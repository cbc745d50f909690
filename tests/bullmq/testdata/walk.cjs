// Walks lists that change at random between reads.
const assert = require("node:assert/strict");
const { walk } = require("./node_modules/@queueflow/sdk/dist/bullmq/walk.js");

let seed = 1;
const below = (n) => (seed = (seed * 48271) % 2147483647) % n;

async function check(changing) {
  let ids = 0;
  const fresh = (count) => Array.from({ length: count }, () => ({ id: String(ids++), score: 0 }));
  const list = fresh(below(60));
  const original = [...list];
  let changes = changing ? 20 : 0;

  async function read(offset, count) {
    const at = [0, below(list.length + 1), list.length][below(3)];
    if (changes-- > 0) list.splice(at, below(12), ...fresh(below(2) * below(12)));
    return list.slice(offset, offset + count);
  }
  const seen = new Set();
  let yielded = 0;
  for await (const page of walk(read, 1 + below(8))) {
    for (const entry of page) seen.add(entry);
    yielded += page.length;
  }

  const stayed = (entry) => original.includes(entry) && list.includes(entry);
  assert.deepEqual([...seen].filter(stayed), original.filter(stayed));
  if (!changing) assert.equal(yielded, original.length);
}

(async () => {
  let walks = 0;
  for (; walks < 2000; walks++) await check(walks % 10 > 0);
  console.log(`${walks} walks`);
})();
