import type { Child } from "./dom.js";
import * as inferred from "./widgets.inferred.js";

export * from "./widgets.inferred.js";

export function field(label: Child, control: HTMLElement, hint?: Child): HTMLDivElement;

export class Outcome extends inferred.Outcome {
  of(action: () => Promise<string | void>, key?: unknown): Promise<void>;
}
