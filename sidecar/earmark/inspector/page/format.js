// Dates and numbers, as people read them.

const DAY = new Intl.DateTimeFormat(undefined, { day: "numeric", month: "short", year: "numeric" });
const DAY_AND_TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const SHORT_DAY = new Intl.DateTimeFormat(undefined, { day: "numeric", month: "short" });
const MONTH = new Intl.DateTimeFormat(undefined, { month: "short", year: "numeric" });

export const day = (moment) => DAY.format(new Date(moment));
export const dayAndTime = (moment) => DAY_AND_TIME.format(new Date(moment));
export const shortDay = (moment) => SHORT_DAY.format(new Date(moment));
export const month = (moment) => MONTH.format(new Date(moment));
export const percent = (share) => `${Math.round(share * 100)}%`;
export const whole = (number) => Math.round(number).toLocaleString();
export const plain = (text) => text.normalize("NFKD").replace(/\p{M}|['’]/gu, "").toLowerCase();
export const words = (name) => name.replaceAll("_", " ");
export const counted = (count, one, many = `${one}s`) => `${whole(count)} ${count === 1 ? one : many}`;
