// Asks an instance through Vercel's AI SDK and the TypeScript MCP client, and prints what they got.
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const [url, apiKey, question, page] = process.argv.slice(2);
const seen = { text: "", reasoning: "" };

const model = createOpenAICompatible({ name: "4got", baseURL: `${url}/v1`, apiKey })("4got");
const { stream } = await model.doStream({ prompt: [{ role: "user", content: [{ type: "text", text: question }] }] });
for await (const part of stream) {
  if (part.type === "error") throw part.error;
  if (part.type === "text-delta") seen.text += part.delta;
  if (part.type === "reasoning-delta") seen.reasoning += part.delta;
  if (part.type === "finish") seen.finish = part.finishReason.unified;
}

const client = new Client({ name: "test", version: "1" });
const requestInit = { headers: { Authorization: `Bearer ${apiKey}` } };
await client.connect(new StreamableHTTPClientTransport(new URL(`${url}/mcp`), { requestInit }));
seen.tools = (await client.listTools()).tools.map((tool) => tool.name);
seen.research = (await client.callTool({ name: "research", arguments: { question } })).content[0].text;
seen.read = (await client.callTool({ name: "read", arguments: { url: page } })).content[0].text;
await client.close();

console.log(JSON.stringify(seen));
