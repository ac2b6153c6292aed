import type { McpUiHostContext, McpUiStyles } from "@modelcontextprotocol/ext-apps/app-bridge";

export const MAX_HEIGHT_PX = 1600;
export const DARK = matchMedia("(prefers-color-scheme: dark)");

/** The page's own variables, by the names that apps know. */
const VARIABLES = {
  "--color-background-primary": "--card",
  "--color-background-secondary": "--inset",
  "--color-text-primary": "--ink",
  "--color-text-secondary": "--soft",
  "--color-text-info": "--blue",
  "--color-text-danger": "--red",
  "--color-text-success": "--green",
  "--color-text-warning": "--amber",
  "--color-border-primary": "--line",
  "--color-ring-primary": "--blue",
  "--font-mono": "--mono",
} satisfies Partial<McpUiStyles>;

/** What an app needs to fit into the page. */
export function describeSurroundings(frame: HTMLIFrameElement): McpUiHostContext {
  const style = getComputedStyle(frame);
  const variables = Object.entries(VARIABLES).map(([name, own]) => [name, style.getPropertyValue(own)]);
  return {
    theme: DARK.matches ? "dark" : "light",
    styles: { variables: Object.fromEntries(variables) },
    displayMode: "inline",
    availableDisplayModes: ["inline"],
    containerDimensions: { width: frame.clientWidth, maxHeight: MAX_HEIGHT_PX },
    locale: navigator.language,
    timeZone: Intl.DateTimeFormat().resolvedOptions().timeZone,
    platform: "web",
    deviceCapabilities: { touch: navigator.maxTouchPoints > 0, hover: matchMedia("(hover: hover)").matches },
  };
}
