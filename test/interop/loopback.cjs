// Preloaded into Node, so that a server which would listen on every interface stays on loopback.
const { prototype } = require("node:net").Server;
const bind = prototype._listen2;
prototype._listen2 = function (address, port, family, ...rest) {
  return bind.call(this, address ?? "127.0.0.1", port, address ? family : 4, ...rest);
};
