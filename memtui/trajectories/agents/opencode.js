// Written by `memtui install opencode`, and removed by `memtui uninstall opencode`.
// It sends OpenCode's events to `memtui hook` in Claude Code's form. Whatever fails, the turn goes on.
import { execFile } from "node:child_process";
import { randomBytes } from "node:crypto";

const HOOK = {};
const SESSIONS_KEPT = 1000;

/** Run the hook on one event. Resolves to the text that it gives, or to "". */
function run(event) {
  return new Promise((resolve) => {
    const options = { timeout: Math.ceil(HOOK.timeout * 1000), killSignal: "SIGKILL", windowsHide: true };
    const child = execFile(HOOK.command, HOOK.args, options, (error, output) => {
      try {
        const text = error ? "" : JSON.parse(output).hookSpecificOutput.additionalContext;
        resolve(typeof text === "string" ? text : "");
      } catch {
        resolve("");
      }
    });
    child.stdin.on("error", () => {}); // a hook that ends early closes the pipe
    child.stdin.end(JSON.stringify(event));
  });
}

async function server({ directory }) {
  const sessions = new Map(); // by id: its parent, and why a start is still to be sent
  let archiving = Promise.resolve();

  function remember(id, known) {
    const session = { ...sessions.get(id), ...known };
    sessions.delete(id);
    sessions.set(id, session);
    if (sessions.size > SESSIONS_KEPT) sessions.delete(sessions.keys().next().value);
  }

  function send(name, id, fields) {
    const parent = sessions.get(id)?.parent;
    const who = parent ? { session_id: parent, agent_id: id } : { session_id: id };
    return run({ hook_event_name: name, cwd: directory, ...who, ...fields });
  }

  async function onEvent({ event: { type, properties } }) {
    if (type === "session.created") {
      remember(properties.info.id, { parent: properties.info.parentID, start: "startup" });
    } else if (type === "session.compacted") {
      remember(properties.sessionID, { start: "compact" });
    } else if (type === "session.idle") {
      const stop = () => run({ hook_event_name: "Stop", cwd: directory, session_id: properties.sessionID });
      await (archiving = archiving.then(stop, stop));
    }
  }

  async function onMessage({ sessionID }, { message, parts }) {
    const said = parts.filter((part) => part.type === "text" && !part.synthetic);
    if (!said.length) return;
    const { parent, start = "resume" } = sessions.get(sessionID) ?? {};
    remember(sessionID, { start: "" });
    const texts = [];
    if (start) texts.push(await send(parent ? "SubagentStart" : "SessionStart", sessionID, { source: start }));
    const prompt = said.map((part) => part.text).join("\n");
    if (!parent) texts.push(await send("UserPromptSubmit", sessionID, { prompt }));
    const text = texts.filter(Boolean).join("\n\n");
    // Parts are ordered by id, which starts with a time. A synthetic part is not shown as the user's.
    const id = `${parts.at(-1).id.slice(0, 16)}zz${randomBytes(6).toString("hex")}`;
    if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
  }

  async function onToolResult({ tool, sessionID, args }, result) {
    if (tool !== "bash" || !result.metadata?.exit) return;
    const error = `Exit code ${result.metadata.exit}\n${result.output}`;
    const text = await send("PostToolUseFailure", sessionID, { tool_input: { command: args.command }, error });
    if (text) result.output += `\n\n${text}`;
  }

  const guarded = (handler) => (input, output) => handler(input, output).catch(() => {});
  return {
    event: guarded(onEvent),
    "chat.message": guarded(onMessage),
    "tool.execute.after": guarded(onToolResult),
    dispose: () => archiving.catch(() => {}), // `opencode run` ends as soon as its session is idle
  };
}

// OpenCode 2 calls `setup` and not `server`, and reports a plugin without it as broken.
export default { id: "memtui", server, setup() {} };
