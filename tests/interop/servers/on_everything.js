// The reference server, in the mode that the argument names. The first line of output has its origin.
import { listening } from "./loopback.cjs";

const announce = console.log;
console.log = console.error = () => {};
process.env.PORT = "0";
await import("@modelcontextprotocol/server-everything/dist/index.js");

const { address, port } = await listening;
announce(JSON.stringify({ [process.argv[2]]: `http://${address}:${port}` }));
process.stdin.on("end", () => process.exit()).resume();
