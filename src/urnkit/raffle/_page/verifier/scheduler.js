// Cooperative scheduling: long loops await `yieldToEventLoop()`, so that the page stays responsive.

const TIME_SLICE_MS = 25;

// A MessageChannel, because browsers throttle timers to one per second in a background tab.
const wakeupChannel = new MessageChannel();
/** @type {((value?: unknown) => void)[]} */
const pendingResolvers = [];
wakeupChannel.port1.onmessage = () => pendingResolvers.shift()?.();
let sliceStartTime = performance.now();

/** Suspend the caller until the next task, if the current time slice has expired. */
export async function yieldToEventLoop() {
  if (performance.now() - sliceStartTime < TIME_SLICE_MS) return;
  await new Promise((resolve) => {
    pendingResolvers.push(resolve);
    wakeupChannel.port2.postMessage(null);
  });
  sliceStartTime = performance.now();
}
