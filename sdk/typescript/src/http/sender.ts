/** Sends one request. There are two: over node:http, and over a fetch that the caller gives. */
export type Sender = (request: HttpRequest) => Flight;

export interface HttpRequest {
  base: URL;
  method: string;
  /** With the query, and to be added to the base's own path. */
  path: string;
  headers: Record<string, string>;
  body: string | undefined;
  /** Whether it may wait its turn for a connection. Long polls, streams and workers' calls may not. */
  mayQueue: boolean;
}

export interface Flight {
  response: Promise<HttpResponse>;
  /** Fails the response, or the reading of its body. */
  abort: () => void;
}

export interface HttpResponse {
  status: number;
  retryAfter: string | null | undefined;
  text: () => Promise<string>;
  chunks: AsyncIterable<Uint8Array> | null;
}

export function pathOf({ base, path }: HttpRequest): string {
  return base.pathname.replace(/\/+$/, "") + path;
}
