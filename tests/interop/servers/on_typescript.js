// Servers on the official TypeScript SDK. The first line of output maps the modes to their origins.
import { once } from "node:events";
import { createServer } from "node:http";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { McpServer, createMcpHandler } from "@modelcontextprotocol/server";
import { z } from "zod";

const tools = {
  next_tide: { port: z.string(), datum: z.enum(["chart", "mean"]).default("chart") },
  list_ports: { country: z.string() },
  moon_phase: {},
};

function tides() {
  const server = new McpServer({ name: "tides", version: "1.0.0" });
  for (const [name, shape] of Object.entries(tools)) {
    server.registerTool(name, { inputSchema: z.object(shape) }, () => ({ content: [] }));
  }
  return server;
}

const modes = {
  dual: {},
  json: { legacy: "reject", responseMode: "json" },
  events: { legacy: "reject", responseMode: "sse" },
};

const origins = {};
for (const [mode, options] of Object.entries(modes)) {
  const server = createServer(toNodeHandler(createMcpHandler(tides, options)));
  await once(server.listen(0, "127.0.0.1"), "listening");
  origins[mode] = `http://127.0.0.1:${server.address().port}`;
}
console.log(JSON.stringify(origins));
process.stdin.on("end", () => process.exit()).resume();
