import { pathOf, type Sender } from "./sender.js";

export function sendWithFetch(fetch: typeof globalThis.fetch): Sender {
  return (request) => {
    const { base, method, headers, body = null } = request;
    const controller = new AbortController();
    // Following a redirect would turn a POST into a GET.
    const init = { method, headers, body, signal: controller.signal, redirect: "manual" } as const;
    return {
      response: fetch(base.origin + pathOf(request), init).then((response) => ({
        status: response.status,
        retryAfter: response.headers.get("retry-after"),
        text: () => response.text(),
        get chunks() {
          return response.body;
        },
      })),
      abort: () => controller.abort(),
    };
  };
}
