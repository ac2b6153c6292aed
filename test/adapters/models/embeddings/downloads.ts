const DOWNLOAD_SETTINGS =
  /^(PATH|NODE_EXTRA_CA_CERTS|(https?|no)_proxy|npm_config_registry|HF_ENDPOINT|HF_HUB_\w+_TIMEOUT|MAITRE_LOCAL_THREADS)$/i;

/** The environment of a real embedding model: what its downloads need, one thread by default, and this folder as its cache. */
export function downloadEnv(cache) {
  const passed = Object.entries(process.env).filter(([name]) => DOWNLOAD_SETTINGS.test(name));
  return { MAITRE_LOCAL_THREADS: "1", ...Object.fromEntries(passed), XDG_CACHE_HOME: cache };
}
