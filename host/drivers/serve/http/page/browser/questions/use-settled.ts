import { useEffect, useState } from "preact/hooks";

const SETTLE_MS = 700;

/** Whether `content` has been the same for a moment. Until then, a click was meant for what stood there before. */
export function useSettled(content: string): boolean {
  const [settled, setSettled] = useState<string>();
  useEffect(() => {
    const timer = setTimeout(() => setSettled(content), SETTLE_MS);
    return () => clearTimeout(timer);
  }, [content]);
  return settled === content;
}
