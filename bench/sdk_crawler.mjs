// A crawler on the official TypeScript client: the same handshake, and a hash of each schema.
//
//   node sdk_crawler.mjs LIST CONCURRENCY
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";

import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";

const [list, concurrency] = process.argv.slice(2);

function sorted(_key, value) {
  if (value === null || typeof value !== "object" || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).toSorted(([a], [b]) => (a < b ? -1 : 1)));
}

async function hashSchemas(url) {
  const client = new Client({ name: "bench", version: "1" }, { versionNegotiation: { mode: "auto" } });
  const transport = new StreamableHTTPClientTransport(new URL(url));
  try {
    await client.connect(transport);
    const { tools } = await client.listTools();
    await transport.terminateSession();
    return tools.map((tool) => createHash("sha256").update(JSON.stringify(tool.inputSchema, sorted)).digest("hex"));
  } finally {
    await client.close();
  }
}

const urls = readFileSync(list, "utf8").split("\n").filter(Boolean).values();
const hashes = new Map();
let failed = 0;

async function work() {
  for (const url of urls) {
    try {
      hashes.set(url, await hashSchemas(url));
    } catch {
      failed += 1;
    }
  }
}

await Promise.all(Array.from({ length: Number(concurrency) }, work));
console.log(JSON.stringify({ readable: hashes.size, failed }));
process.exit(0);
