// Where a live call's events come from. Each source gives `tell` an event and its time in ms, and can be stopped.
// With `audioClock`, that time is the audio's, so a delay can be measured from the caller's last word.

import { connect } from "../api.js";

export async function microphone(caller, callId, { tell, level, ended }) {
  if (!navigator.mediaDevices) throw new Error("A browser only gives its microphone to localhost or to HTTPS.");
  const untouched = { autoGainControl: false, noiseSuppression: false, echoCancellation: false }; // for the prosody
  const stream = await navigator.mediaDevices.getUserMedia({ audio: untouched }).catch((error) => {
    throw new Error(`The microphone could not be opened: ${error.message}.`);
  });
  const context = new AudioContext();
  await context.audioWorklet.addModule("live/capture.js");
  const capture = new AudioWorkletNode(context, "capture", {
    numberOfOutputs: 0,
    channelCount: 1,
    channelCountMode: "explicit",
  });
  let [sentMs, sentAt] = [0, performance.now()];

  function release() {
    capture.port.onmessage = null;
    for (const track of stream.getTracks()) track.stop();
    if (context.state !== "closed") context.close();
  }

  const start = {
    type: "start",
    caller,
    call_id: callId,
    started_at: localNow(),
    audio: { sample_rate: context.sampleRate },
  };
  const heard = (event) => {
    if (event.type === "ready" && context.state !== "closed") context.createMediaStreamSource(stream).connect(capture);
    tell(event, sentMs + performance.now() - sentAt);
  };
  const socket = connect("live", start, heard, () => {
    release();
    ended();
  });
  capture.port.onmessage = ({ data: samples }) => {
    socket.send(samples);
    [sentMs, sentAt] = [sentMs + (1000 * samples.length) / context.sampleRate, performance.now()];
    level(20 * Math.log10(Math.max(1, Math.hypot(...samples) / Math.sqrt(samples.length)) / 32768));
  };
  return {
    callId,
    audioClock: true,
    hangUp() {
      release();
      socket.send(JSON.stringify({ type: "end" }));
    },
    leave() {
      release();
      socket.leave();
    },
  };
}

/** With its UTC offset, which is how the sidecar knows what "tomorrow" means. */
function localNow() {
  const minutes = -new Date().getTimezoneOffset();
  const offset = new Date(Math.abs(minutes) * 60_000).toISOString().slice(11, 16);
  return new Date(Date.now() + minutes * 60_000).toISOString().replace("Z", `${minutes < 0 ? "-" : "+"}${offset}`);
}

export function following(callId, { tell, ended }) {
  const first = { type: "follow", call_id: callId, wait_s: 0 };
  const { leave } = connect(
    "follow",
    first,
    (event) => event.code !== "no_such_call" && tell(event, performance.now()),
    ended,
  );
  return { callId, leave };
}

export async function replaying({ tell, ended }) {
  const { events } = await (await fetch("live/replay.json")).json();
  const timers = events.map(([atMs, event]) => setTimeout(tell, atMs, event, atMs));
  timers.push(setTimeout(ended, events.at(-1)[0] + 1));
  return { audioClock: true, leave: () => timers.forEach(clearTimeout) };
}
