export * from "./dom.inferred.js";

type Tag = keyof HTMLElementTagNameMap;
export type Child = Node | string | number | false | null | undefined | Child[];

export function h<T extends Tag>(tag: T, props?: object, ...children: Child[]): HTMLElementTagNameMap[T];
export function fill(element: Element, ...children: Child[]): void;
export function region<T extends Tag>(
  tag: T,
  props?: object,
): { element: HTMLElementTagNameMap[T]; show(state: unknown, content: () => Child): void };
