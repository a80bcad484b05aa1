// Holds servers that would listen on every interface to loopback. Import it, or preload it with -r.
const { Server } = require("node:net");

const { promise, resolve } = Promise.withResolvers();

// Given a host, `listen` binds later, and callers that ask for the port at once would get none.
const { _listen2: bind } = Server.prototype;
Server.prototype._listen2 = function bindToLoopback(_address, port, _family, ...rest) {
  bind.call(this, "127.0.0.1", port, 4, ...rest);
  resolve(this.address());
};

/** The address of the first server to listen. */
exports.listening = promise;
