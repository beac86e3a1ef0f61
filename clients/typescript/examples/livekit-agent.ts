// A LiveKit agent with memory. With `earmark serve` running, and EARMARK_API_KEY and LiveKit's variables set:
//   node dist/examples/livekit-agent.js dev

import { fileURLToPath } from 'node:url';
import { cli, defineAgent, type JobContext, llm, ServerOptions, voice } from '@livekit/agents';
import { ParticipantKind, type RemoteParticipant } from '@livekit/rtc-node';
import { Client, type LiveCall } from 'earmark-client';

class RememberingAgent extends voice.Agent {
  constructor(private readonly call: LiveCall) {
    super({ instructions: 'Help the caller.' });
  }

  // The primer goes on a copy, inside the caller's message: the history stays clean, and the roles still alternate.
  override async llmNode(chatCtx: llm.ChatContext, tools: llm.ToolContext, settings: voice.ModelSettings) {
    const items = [...chatCtx.items];
    const last = items.findLast((item): item is llm.ChatMessage => item.type === 'message' && item.role === 'user');
    const primer = await this.call.getPrimer(last?.textContent);
    if (primer && last) {
      items[items.indexOf(last)] = llm.ChatMessage.create({ ...last, content: [primer, ...last.content] });
    } else if (primer) {
      items.push(llm.ChatMessage.create({ role: 'user', content: primer }));
    }
    return super.llmNode(new llm.ChatContext(items), tools, settings);
  }
}

/** Stores both sides of the session, and gives an agent that is primed before each reply. */
export async function withMemory(
  session: voice.AgentSession,
  participant: Pick<RemoteParticipant, 'kind' | 'identity' | 'attributes'>,
) {
  const call = new Client().live(
    participant.kind === ParticipantKind.STANDARD
      ? { caller: participant.identity } // it comes from a token that you signed
      : { phone: participant.attributes['sip.phoneNumber'] ?? '' }, // held until `call.identify`
  );
  await call.open().catch(() => {}); // a refusal is logged, and the agent answers without memory
  session.on(voice.AgentSessionEventTypes.ConversationItemAdded, ({ item }) => {
    if (item.type === 'message' && (item.role === 'user' || item.role === 'assistant')) {
      const { id, interrupted } = item;
      call.transcript(item.role === 'user' ? 'caller' : 'agent', item.textContent ?? '', { id, interrupted });
    }
  });
  session.on(voice.AgentSessionEventTypes.Close, () => void call.end());
  return { agent: new RememberingAgent(call), call };
}

export default defineAgent({
  entry: async (ctx: JobContext) => {
    await ctx.connect();
    const session = new voice.AgentSession({
      stt: 'deepgram/nova-3',
      llm: 'openai/gpt-4.1-mini',
      tts: 'cartesia/sonic-3',
    });
    const { agent, call } = await withMemory(session, await ctx.waitForParticipant());
    ctx.addShutdownCallback(async () => void (await call.end()));

    // LiveKit's own recording would keep audio and primers where Earmark can't erase them.
    await session.start({ agent, room: ctx.room, record: false });
    session.generateReply({ instructions: 'Greet the caller.' });
  },
});

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  cli.runApp(new ServerOptions({ agent: process.argv[1] }));
}
