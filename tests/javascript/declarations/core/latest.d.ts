export class Latest<T> extends EventTarget {
  constructor(read: () => Promise<T>);
  value: T | null;
  error: Error | null;
  refresh(): Promise<void>;
}
