import { type Forecast, nameOf, type Place, type Units } from "./open-meteo.ts";

const CREDIT = "Weather data by Open-Meteo.com (https://open-meteo.com/)";

const SYMBOLS = {
  metric: { heat: "°C", speed: " km/h", depth: " mm" },
  imperial: { heat: "°F", speed: " mph", depth: " in" },
};

/** By WMO code. */
const CONDITIONS: Record<number, string> = {
  0: "clear",
  1: "mainly clear",
  2: "partly cloudy",
  3: "overcast",
  45: "fog",
  48: "rime fog",
  51: "light drizzle",
  53: "drizzle",
  55: "dense drizzle",
  56: "light freezing drizzle",
  57: "freezing drizzle",
  61: "light rain",
  63: "rain",
  65: "heavy rain",
  66: "light freezing rain",
  67: "freezing rain",
  71: "light snow",
  73: "snow",
  75: "heavy snow",
  77: "snow grains",
  80: "light rain showers",
  81: "rain showers",
  82: "violent rain showers",
  85: "light snow showers",
  86: "snow showers",
  95: "thunderstorm",
  96: "strong thunderstorm",
  99: "heavy thunderstorm",
};

type Reading = number | null | undefined;

const sky = (code: Reading) => (code == null ? "" : (CONDITIONS[code] ?? `WMO weather code ${code}`));
const amount = (label: string, value: Reading, unit: string) => (value == null ? "" : `${label} ${value}${unit}`);
const list = (parts: string[]) => parts.filter(Boolean).join(", ") || "no data";

export function describeWeather(place: Place, others: Place[], forecast: Forecast, units: Units): string {
  const { heat, speed, depth } = SYMBOLS[units];
  const { current, daily, timezone } = forecast;
  const now = list([
    sky(current.weather_code),
    amount("temperature", current.temperature_2m, heat),
    amount("feels like", current.apparent_temperature, heat),
    amount("humidity", current.relative_humidity_2m, "%"),
    amount("wind", current.wind_speed_10m, speed),
  ]);
  const days = daily.time.map((date, day) => {
    const outlook = list([
      sky(daily.weather_code[day]),
      amount("low", daily.temperature_2m_min[day], heat),
      amount("high", daily.temperature_2m_max[day], heat),
      amount("precipitation", daily.precipitation_sum[day], depth),
      amount("chance of precipitation", daily.precipitation_probability_max[day], "%"),
      amount("wind up to", daily.wind_speed_10m_max[day], speed),
    ]);
    return `${new Date(date).toUTCString().slice(0, 3)} ${date}: ${outlook}`;
  });
  return [heading(place, others), `Now (${current.time}, ${timezone}): ${now}`, ...days, CREDIT].join("\n");
}

function heading(place: Place, others: Place[]): string {
  const namesakes = new Set(others.filter((other) => other.name === place.name).map(nameOf));
  namesakes.delete(nameOf(place));
  const rest = [...namesakes].slice(0, 4).join("; ");
  return `Weather for ${nameOf(place)}${rest && ` (the likeliest match; there is also ${rest})`}`;
}
