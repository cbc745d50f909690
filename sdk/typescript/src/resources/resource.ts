import type { Api } from "../http/api.js";

/** One group of a client's methods. */
export abstract class Resource {
  constructor(protected readonly api: Api) {}
}
