import { useEffect, useRef } from "react";

/** For code that goes on after an await, when the props may have changed. */
export function useLatest<Value>(value: Value): { readonly current: Value } {
  const latest = useRef(value);
  useEffect(() => {
    latest.current = value;
  });
  return latest;
}
