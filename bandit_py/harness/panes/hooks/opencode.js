// An opencode plugin that reports what `opencode run --format json` prints, and its retries.
import { appendFileSync } from "node:fs";

const report = (event) => appendFileSync(process.env.FACTORY_REPORT, JSON.stringify(event) + "\n");

export const Factory = async () => {
  const subagents = new Set();
  return {
    event: async ({ event: { type, properties } }) => {
      const { info, part, status, error } = properties;
      if (type === "session.created" && info.parentID) subagents.add(info.id);
      const isOwn = !subagents.has(properties.sessionID ?? part?.sessionID);
      if (type === "message.part.updated") {
        if (part.type === "step-start") report({ type: "step_start" });
        // Only an idle session ends the turn: a message may be waiting.
        if (part.type === "step-finish") report({ type: "step_finish", part: { ...part, reason: "" } });
        if (part.type === "text" && part.time?.end && isOwn) report({ type: "text", part });
        if (part.type === "tool") {
          const { status, input } = part.state;
          report({ type: "tool", call: part.callID, name: part.tool, status, input });
        }
      }
      if (!isOwn) return;
      if (type === "session.created") report({ type: "step_start" });
      if (type === "session.status" && status.type === "retry") report(status);
      if (type === "session.error") report({ type: "error", error });
      if (type === "session.idle") report({ type: "idle" });
    },
  };
};
