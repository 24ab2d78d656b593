// Speaking a clue. The recording goes to this server alone.
import { send } from "./api.js";
import { tool } from "./dom.js";
import { complain, guarded } from "./toast.js";

const LONGEST_MS = 25_000; // within the server's limit

/** `heard` gets the transcript. Browsers give the microphone only to pages on HTTPS or on this machine. */
export function microphoneButton(heard) {
  let recorder = null;
  const show = (on) => {
    element.ariaPressed = on;
    element.title = on ? "Listening. Press again when you have finished." : "Speak";
  };
  const transcribe = guarded(async (audio) => {
    element.disabled = true;
    const { text } = await send("POST", "transcribe", audio).finally(() => (element.disabled = false));
    await heard(text);
  });
  async function toggle() {
    if (recorder) return recorder.stop();
    const stream = await navigator.mediaDevices.getUserMedia({ audio: true }).catch(() => null);
    if (!stream) return complain(new Error("The microphone cannot be used. Allow it for this page, then try again."));
    if (recorder) return stream.getTracks().forEach((track) => track.stop()); // pressed twice while it was asking
    recorder = new MediaRecorder(stream);
    const timer = setTimeout(() => recorder.stop(), LONGEST_MS);
    recorder.ondataavailable = ({ data }) => {
      clearTimeout(timer);
      stream.getTracks().forEach((track) => track.stop());
      recorder = null;
      show(false);
      transcribe(data);
    };
    recorder.start();
    show(true);
  }
  const element = tool("microphone", "Speak", toggle, { hidden: !navigator.mediaDevices, id: "microphone" });
  show(false);
  return element;
}
