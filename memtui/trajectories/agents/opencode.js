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

/** What both versions of OpenCode need, for the sessions of one folder. */
function follow(cwd) {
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
    return run({ hook_event_name: name, cwd, ...who, ...fields });
  }

  return {
    remember,
    knows: (id) => sessions.has(id),
    async prompted(id, prompt) {
      const { parent, start = "resume" } = sessions.get(id) ?? {};
      remember(id, { start: "" });
      const brief = start && (await send(parent ? "SubagentStart" : "SessionStart", id, { source: start }));
      const payload = !parent && (await send("UserPromptSubmit", id, { prompt }));
      return [brief, payload].filter(Boolean).join("\n\n");
    },
    failed: (id, command, code, output) =>
      send("PostToolUseFailure", id, { tool_input: { command }, error: `Exit code ${code}\n${output}` }),
    ended(id) {
      archiving = archiving.then(() => run({ hook_event_name: "Stop", cwd, session_id: id })).catch(() => {});
    },
    finish: () => archiving, // `opencode run` ends as soon as its session is idle
  };
}

const guarded = (handler) => (input, output) => handler(input, output).catch(() => {});

/** OpenCode 1 */
async function server({ directory }) {
  const sessions = follow(directory);

  async function onEvent({ event: { type, properties } }) {
    const { info, sessionID } = properties;
    if (type === "session.created") sessions.remember(info.id, { parent: info.parentID, start: "startup" });
    if (type === "session.compacted") sessions.remember(sessionID, { start: "compact" });
    if (type === "session.idle") sessions.ended(sessionID);
  }

  async function onMessage({ sessionID }, { message, parts }) {
    const said = parts.filter((part) => part.type === "text" && !part.synthetic);
    const text = said.length && (await sessions.prompted(sessionID, said.map((part) => part.text).join("\n")));
    // Parts are ordered by id, which starts with a time. A synthetic part is not shown as the user's.
    const id = `${parts.at(-1).id.slice(0, 16)}zz${randomBytes(6).toString("hex")}`;
    if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
  }

  async function onToolResult({ tool, sessionID, args }, result) {
    if (tool !== "bash" || !result.metadata?.exit) return;
    const text = await sessions.failed(sessionID, args.command, result.metadata.exit, result.output);
    if (text) result.output += `\n\n${text}`;
  }

  return {
    event: guarded(onEvent),
    "chat.message": guarded(onMessage),
    "tool.execute.after": guarded(onToolResult),
    dispose: sessions.finish,
  };
}

/** OpenCode 2 */
async function setup(context) {
  if (!context.session?.hook) return; // late versions of 1 call this too
  const sessions = follow(context.location.directory);

  async function onPrompt({ sessionID, prompt }) {
    if (!sessions.knows(sessionID)) {
      const { parentID, tokens } = await context.session.get({ sessionID });
      sessions.remember(sessionID, { parent: parentID, start: tokens?.output ? "resume" : "startup" });
    }
    const text = await sessions.prompted(sessionID, prompt.text);
    if (text) await context.session.synthetic({ sessionID, text, resume: false });
  }

  async function onCompaction({ sessionID }) {
    sessions.remember(sessionID, { start: "compact" });
  }

  async function onToolResult(call) {
    const { tool, sessionID, input, result } = call;
    if (tool !== "shell" || !result?.metadata?.exit) return;
    const text = await sessions.failed(sessionID, input.command, result.metadata.exit, result.output.output);
    if (text) call.result = { ...result, content: [...result.content, { type: "text", text }] };
  }

  async function watch(signal) {
    for await (const { type, data } of context.event.subscribe({ signal })) {
      const ends = /^session\.execution\.(succeeded|failed|interrupted)$/.test(type);
      if (ends && sessions.knows(data.sessionID)) sessions.ended(data.sessionID);
    }
  }

  await context.session.hook("prompt", guarded(onPrompt));
  await context.session.hook("compaction", guarded(onCompaction));
  await context.tool.hook("execute.after", guarded(onToolResult));
  // A server that is about to end does not wait for a listener, but it does for this.
  const onIdle = async ({ sessionID }) => (sessions.ended(sessionID), sessions.finish());
  await guarded(async () => context.session.hook("experimental.idle", guarded(onIdle)))();
  const watching = new AbortController();
  guarded(watch)(watching.signal);
  return () => (watching.abort(), sessions.finish());
}

export default { id: "memtui", server, setup };
