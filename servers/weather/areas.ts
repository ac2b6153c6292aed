/** Short forms of what follows a city's name. Where one is also a country's code, both are looked for. */
// biome-ignore format: a table
const SHORT_FORMS: Record<string, string> = {
  usa: "us", "united states of america": "us", uk: "gb", "great britain": "gb", uae: "ae",
  "czech republic": "cz", turkey: "tr", korea: "kr", holland: "nl",
  al: "alabama", ak: "alaska", az: "arizona", ar: "arkansas", ca: "california", co: "colorado", ct: "connecticut",
  de: "delaware", dc: "district of columbia", fl: "florida", ga: "georgia", hi: "hawaii", id: "idaho", il: "illinois",
  in: "indiana", ia: "iowa", ks: "kansas", ky: "kentucky", la: "louisiana", me: "maine", md: "maryland",
  ma: "massachusetts", mi: "michigan", mn: "minnesota", ms: "mississippi", mo: "missouri", mt: "montana",
  ne: "nebraska", nv: "nevada", nh: "new hampshire", nj: "new jersey", nm: "new mexico", ny: "new york",
  nc: "north carolina", nd: "north dakota", oh: "ohio", ok: "oklahoma", or: "oregon", pa: "pennsylvania",
  ri: "rhode island", sc: "south carolina", sd: "south dakota", tn: "tennessee", tx: "texas", ut: "utah",
  vt: "vermont", va: "virginia", wa: "washington", wv: "west virginia", wi: "wisconsin", wy: "wyoming",
  ab: "alberta", bc: "british columbia", mb: "manitoba", nb: "new brunswick", ns: "nova scotia", on: "ontario",
  qc: "quebec", sk: "saskatchewan", nsw: "new south wales", qld: "queensland", vic: "victoria",
};

function plain(text = ""): string {
  const letters = text.normalize("NFD").replace(/[\p{M}.]/gu, "");
  return letters.toLowerCase().replaceAll("-", " ").replace(/^the /, "");
}

/** Whether an area, as someone wrote it, is one of those that a place lies in. */
export function isAmong(area: string, areas: (string | undefined)[]): boolean {
  const wanted = plain(area);
  return wanted === "" || areas.map(plain).some((name) => name === wanted || name === SHORT_FORMS[wanted]);
}
