// A server from the official SDK that refuses every revision before 2026-07-28.
// With a port as its argument it serves HTTP on loopback; otherwise stdio.
import { createServer } from "node:http";
import { Readable } from "node:stream";
import { McpServer, createMcpHandler } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

function build() {
  const server = new McpServer({ name: "stateless", version: "1" });
  const inputSchema = z.object({ who: z.string().meta({ "x-mcp-header": "Who" }) });
  server.registerTool("greet", { inputSchema }, ({ who }) => ({
    content: [{ type: "text", text: `Hello, ${who}!` }],
  }));
  return server;
}

if (process.argv[2]) {
  const handler = createMcpHandler(build, { legacy: "reject" });
  createServer(async (request, response) => {
    const { method, headers } = request;
    const url = `http://${headers.host}${request.url}`;
    const body = method === "POST" ? Readable.toWeb(request) : null;
    const reply = await handler.fetch(new Request(url, { method, headers, body, duplex: "half" }));
    response.writeHead(reply.status, Object.fromEntries(reply.headers));
    for await (const chunk of reply.body ?? []) response.write(chunk);
    response.end();
  }).listen(Number(process.argv[2]), "127.0.0.1");
} else {
  serveStdio(build, { legacy: "reject" });
}
