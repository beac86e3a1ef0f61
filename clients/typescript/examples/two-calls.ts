// With `earmark serve` running and EARMARK_API_KEY set: node dist/examples/two-calls.js

import { Client } from 'earmark-client';

const memory = new Client();
await memory.remember({ caller: 'customer-1042', turns: [{ speaker: 'caller', text: 'My pharmacy is on Juniper Street.' }] });

const call = await memory.live({ caller: 'customer-1042', deadlineMs: 5000 }).open(5000);
call.transcript('caller', 'Can you send it to my usual pharmacy?');
console.log(await call.getPrimer());
await call.end();
