// An import gets the very classes that a require gets, so instanceof holds in a program that does both.
export * from "./index.js";
