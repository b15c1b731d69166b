// A pi extension that reports what `pi --mode json` prints.
import { appendFileSync } from "node:fs";

const report = (event) => appendFileSync(process.env.FACTORY_REPORT, JSON.stringify(event) + "\n");

export default function (pi) {
  for (const type of ["message_end", "tool_execution_start", "agent_settled"]) {
    pi.on(type, (event) => void report(event));
  }
  pi.on("tool_execution_end", ({ type, toolCallId }) => void report({ type, toolCallId }));
  pi.on("agent_start", () => void report({ type: "message_update" }));
}
