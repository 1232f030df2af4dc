import { Header, type HeaderData } from 'tar';

/** A tar archive of exactly these entries, sound or not. Text is written a byte for each character. */
export function tar(...entries: (HeaderData & { text?: string })[]) {
  const blocks = entries.flatMap(({ text = '', ...fields }) => {
    const header = new Header({ type: 'File', mode: 0o644, size: text.length, ...fields });
    header.encode();
    return [header.block!, Buffer.from(text.padEnd(Math.ceil(text.length / 512) * 512, '\0'), 'latin1')];
  });
  return Buffer.concat([...blocks, Buffer.alloc(1024)]);
}

/** One record of a pax header. It begins with its own length. */
export function paxRecord(key: string, value: string) {
  const rest = ` ${key}=${value}\n`;
  return String(rest.length + String(rest.length + String(rest.length).length).length) + rest;
}
