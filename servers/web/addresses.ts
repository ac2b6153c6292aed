import { BlockList, isIPv4, isIPv6 } from "node:net";

/** From IANA's registries of special-purpose addresses. */
const SPECIAL_V4: [string, number][] = [
  ["0.0.0.0", 8],
  ["10.0.0.0", 8],
  ["100.64.0.0", 10],
  ["127.0.0.0", 8],
  ["169.254.0.0", 16],
  ["172.16.0.0", 12],
  ["192.0.0.0", 24],
  ["192.0.2.0", 24],
  ["192.88.99.0", 24],
  ["192.168.0.0", 16],
  ["198.18.0.0", 15],
  ["198.51.100.0", 24],
  ["203.0.113.0", 24],
  ["224.0.0.0", 3],
];
const SPECIAL_V6: [string, number][] = [
  ["2001::", 23],
  ["2001:db8::", 32],
  ["2002::", 16],
  ["3fff::", 20],
];

/** On a network with only IPv6, an IPv4 address is reached under this prefix. */
const NAT64 = "64:ff9b::";

const GLOBAL_V6 = new BlockList();
GLOBAL_V6.addSubnet("2000::", 3, "ipv6");
GLOBAL_V6.addSubnet(NAT64, 96, "ipv6");

const SPECIAL = new BlockList();
for (const [network, bits] of SPECIAL_V6) SPECIAL.addSubnet(network, bits, "ipv6");
for (const [network, bits] of SPECIAL_V4) {
  SPECIAL.addSubnet(network, bits, "ipv4");
  SPECIAL.addSubnet(NAT64 + network, 96 + bits, "ipv6");
}

/** Whether an IP address is on the open internet. What is not an address is not public. */
export function isPublicAddress(address: string): boolean {
  if (isIPv4(address)) return !SPECIAL.check(address, "ipv4");
  return isIPv6(address) && GLOBAL_V6.check(address, "ipv6") && !SPECIAL.check(address, "ipv6");
}
