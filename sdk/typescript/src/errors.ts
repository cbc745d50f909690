import { inspect } from "node:util";

/** The base of every error in this package. */
export class QueueFlowError extends Error {
  override name = "QueueFlowError";
}

export interface ApiErrorDetails {
  status: number;
  body?: unknown;
  request: { method: string; path: string };
  retryAfterMs?: number | undefined;
}

/** An answer other than a success, from the server or from a proxy before it. */
export class ApiError extends QueueFlowError {
  override name = "ApiError";
  readonly status: number;
  /** Decoded if it is JSON, and otherwise text. */
  readonly body: unknown;
  readonly request: { method: string; path: string };
  /** From the header Retry-After. */
  readonly retryAfterMs: number | undefined;

  constructor(message: string, details: ApiErrorDetails) {
    super(message);
    this.status = details.status;
    this.body = details.body;
    this.request = details.request;
    this.retryAfterMs = details.retryAfterMs;
  }
}

/** 400, or the 413 of a request that is too large. */
export class BadRequestError extends ApiError {
  override name = "BadRequestError";
}

/** 401: the token is missing or unknown. */
export class UnauthorizedError extends ApiError {
  override name = "UnauthorizedError";
}

/** 403: the token is of the wrong kind, read-only or another tenant's. */
export class ForbiddenError extends ApiError {
  override name = "ForbiddenError";
}

/** 404. */
export class NotFoundError extends ApiError {
  override name = "NotFoundError";
}

/** 409: the resource's state does not allow the call. */
export class ConflictError extends ApiError {
  override name = "ConflictError";
}

const ERRORS_BY_STATUS: Partial<Record<number, typeof ApiError>> = {
  400: BadRequestError,
  401: UnauthorizedError,
  403: ForbiddenError,
  404: NotFoundError,
  409: ConflictError,
  413: BadRequestError,
};

export function apiError(message: string, details: ApiErrorDetails): ApiError {
  return new (ERRORS_BY_STATUS[details.status] ?? ApiError)(message, details);
}

/** No usable answer came, or none in time. The call may have taken effect. */
export class ConnectionError extends QueueFlowError {
  override name = "ConnectionError";
}

/** `waitFor` ran out of time. The job or workflow carries on. */
export class TimeoutError extends QueueFlowError {
  override name = "TimeoutError";

  constructor(
    message: string,
    readonly id: string,
  ) {
    super(message);
  }
}

/** The caller's signal was aborted. */
export class AbortError extends QueueFlowError {
  override name = "AbortError";

  constructor(message = "the operation was aborted", options?: ErrorOptions) {
    super(message, options);
  }
}

/** Input that was refused before anything was sent. */
export class InvalidInputError extends QueueFlowError {
  override name = "InvalidInputError";
}

/** A workflow whose graph or steps make no sense. */
export class WorkflowValidationError extends InvalidInputError {
  override name = "WorkflowValidationError";
}

/** A batch was split, and a part after the first failed with `cause`. */
export class PartialBatchError extends QueueFlowError {
  override name = "PartialBatchError";

  constructor(
    /** The ids of the leading jobs, which were created. */
    readonly jobIds: string[],
    cause: unknown,
  ) {
    super(`the batch failed after its first ${jobIds.length} jobs: ${messageOf(cause)}`, { cause });
  }
}

/** A pushed request is forged, altered or stale. */
export class PushVerificationError extends QueueFlowError {
  override name = "PushVerificationError";
}

/** Describes anything that can be thrown, and never with an empty text. */
export function messageOf(thrown: unknown): string {
  const { message, code, name } = Object(thrown) as Record<string, unknown>;
  const texts = [thrown, message, code, thrown instanceof Error && name];
  return texts.find((text): text is string => typeof text === "string" && text.trim() !== "") ?? inspect(thrown);
}
