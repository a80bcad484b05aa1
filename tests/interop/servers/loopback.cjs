// A preload for a server that would listen on every interface: it gets a free port on loopback
// instead, announced like those of the other servers here, and ends when standard input closes.
const { Server } = require("node:net");

const { listen } = Server.prototype;
const announce = console.log;
console.log = () => {};

Server.prototype.listen = function listenOnLoopback() {
  return listen.call(this, 0, "127.0.0.1", () => {
    announce(JSON.stringify({ default: `http://127.0.0.1:${this.address().port}` }));
  });
};
process.stdin.on("end", () => process.exit()).resume();
