
// OpenCode has no command hooks, so this plug-in runs those above, and passes on what they say.
import { execFile } from "node:child_process"
import { randomBytes } from "node:crypto"

// Resolves to the hook's reply, or to {}. Whatever goes wrong, the agent goes on.
function runHook(payload) {
  const hook = WIRING.hooks?.[payload.hook_event_name]?.[0]
  if (!hook || (hook.matcher && !hook.matcher.split("|").includes(payload.tool_name))) return {}
  const options = { cwd: payload.cwd, timeout: hook.timeout * 1000, windowsHide: true }
  return new Promise((resolve) => {
    const child = execFile(hook.command, hook.args, options, (_error, stdout) => resolve(stdout))
    child.stdin.on("error", () => {})
    child.stdin.end(JSON.stringify(payload))
  })
    .then((stdout) => JSON.parse(stdout).hookSpecificOutput ?? {})
    .catch(() => ({}))
}

export const Provalume = async ({ directory }) => {
  // Each session's briefing, and each running call's warning.
  const briefings = new Map()
  const warnings = new Map()

  const send = (event, session, fields) =>
    runHook({ hook_event_name: event, session_id: session, cwd: directory, ...fields })
  const call = (input, args) => ({
    tool_name: input.tool,
    tool_use_id: input.callID,
    tool_input: args,
  })
  const brief = async (session) => {
    if (!briefings.has(session)) briefings.set(session, send("SessionStart", session))
    return (await briefings.get(session)).additionalContext
  }

  return {
    "chat.message": async ({ sessionID }, { message, parts }) => {
      await brief(sessionID)
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic)
      const prompt = typed.map((part) => part.text).join("\n")
      const text = (await send("UserPromptSubmit", sessionID, { prompt })).additionalContext
      if (!text) return
      // Parts are ordered by their ids, and this one sorts after any that OpenCode makes.
      const id = `prt_z${randomBytes(12).toString("hex")}`
      parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true })
    },
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      const briefing = sessionID && (await brief(sessionID))
      // Some models take only one system message.
      if (briefing) system.push([system.pop(), briefing].filter(Boolean).join("\n\n"))
    },
    event: async ({ event }) => {
      if (event.type === "session.compacted") briefings.delete(event.properties.sessionID)
    },
    "tool.execute.before": async (input, { args }) => {
      const reply = await send("PreToolUse", input.sessionID, call(input, args))
      if (reply.permissionDecision === "deny") throw new Error(reply.permissionDecisionReason)
      if (reply.additionalContext) warnings.set(input.callID, reply.additionalContext)
    },
    "tool.execute.after": async (input, result) => {
      if (typeof result?.output !== "string") return
      const tool_response = { output: result.output, metadata: { exit: result.metadata?.exit } }
      const fields = { ...call(input, input.args), tool_response }
      const reply = await send("PostToolUse", input.sessionID, fields)
      const advice = [warnings.get(input.callID), reply.additionalContext].filter(Boolean)
      warnings.delete(input.callID)
      result.output = [result.output, ...advice].join("\n\n")
    },
  }
}
