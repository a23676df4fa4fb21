// The conversation with the server: one request at a time, so answers keep their order and no reply is stale.
import { outbox } from "./outbox.js";
import { setup } from "./page.js";

const BATCH = 8;
const MOST = 100; // that the server hands out
const TIMEOUT = 40_000; // longer than the server waits for its database
const LONGEST_PAUSE = 10_000;
const FINAL = [400, 404, 409];

class Trouble extends Error {} // its message is `offline`, `unavailable`, `signed-out` or `forbidden`

async function call(method, url, body) {
  // Read anew each time: signing in again changes it.
  const token = document.cookie.match(`(?:^|; )${setup.csrfCookie}=([^;]*)`)?.[1] ?? "";
  const headers = { "Content-Type": "application/json", "X-CSRFToken": token, "X-Annotator": setup.annotator };
  let status, data;
  try {
    const options = { method, headers, body: JSON.stringify(body), cache: "no-store", keepalive: method === "PUT" };
    const response = await fetch(url, { ...options, signal: AbortSignal.timeout(TIMEOUT) });
    [status, data] = [response.status, await response.json()]; // a proxy's or a hotspot's page fails here
  } catch {
    throw new Trouble("offline");
  }
  if (status === 401 || (status === 403 && data.detail?.startsWith("CSRF"))) throw new Trouble("signed-out");
  if (status === 200 || (method === "PUT" && FINAL.includes(status) && data.detail)) return { status, data };
  if (status === 503) throw new Trouble("unavailable");
  throw new Trouble(status === 403 || status === 404 ? "forbidden" : "offline");
}

/** `desk` says what it holds and is told what happens. */
export function connect(desk) {
  let running, stopped, retry, wantsPosts, seenGuideline;
  let wantsHistory = true;
  let failures = 0;

  async function send(entry) {
    const { status, data } = await call("PUT", `/api/v1/assignments/${entry.id}/${entry.action}/`, entry.body);
    if (status === 200) {
      outbox.remove(entry);
      desk.onSaved(entry, data);
    } else {
      outbox.refuse(entry, status);
      desk.onRefused(entry);
      wantsHistory = wantsPosts = true; // to show what really stands
    }
    wantsPosts ||= desk.holding() <= BATCH / 2;
  }

  async function step() {
    const [entry] = outbox.waiting();
    if (entry) await send(entry);
    if (seenGuideline) {
      await call("PUT", setup.urls["guideline-seen"], { number: seenGuideline });
      seenGuideline = 0;
    }
    if (wantsPosts) {
      // Until an answer has arrived, the server counts its post as held.
      const count = Math.min(BATCH + outbox.waiting().length, MOST);
      const { data } = await call("POST", setup.urls.assignments, { count, screen: true });
      wantsPosts = false;
      if (!stopped) desk.onPosts(data);
    }
    if (wantsHistory && !outbox.waiting().length) {
      const { data } = await call("GET", setup.urls.history);
      wantsHistory = false;
      desk.onHistory(data.assignments);
    }
  }

  async function sync() {
    if (running || stopped) return;
    running = true;
    clearTimeout(retry);
    try {
      do {
        await step();
        failures = 0;
        desk.onLink("");
      } while (!stopped && (outbox.waiting().length || wantsPosts || seenGuideline));
    } catch (error) {
      retry = setTimeout(sync, Math.min(500 * 2 ** failures++, LONGEST_PAUSE));
      if (!(error instanceof Trouble)) throw error;
      desk.onLink(error.message);
    } finally {
      running = false;
    }
  }

  return {
    sync,
    refresh() {
      wantsPosts = true;
      sync();
    },
    sawGuideline(number) {
      seenGuideline = number;
      sync();
    },
    stop: () => (stopped = true),
  };
}
