import type { Token, Tokens } from "marked";
import { Fragment, type CSSProperties, type ReactElement, type ReactNode } from "react";
import { MemoList } from "../../memo-list.js";
import { useLabels } from "../options.js";
import { ScrollBox } from "../shared/scroll-box.js";
import { directionOf } from "./direction.js";
import { Element } from "./elements.js";

/**
 * A browser measures every cell of a table for each new one. So once a table has more rows than
 * this, they fix the widths of its columns, and each such group of rows is laid out apart.
 */
const GROUP_ROWS = 48;
const GROUP_SIZES = [GROUP_ROWS, 12, 1];
/** Fixed widths are stated for each row, which would cost a wider table more than it saves. */
const MAX_FIXED_COLUMNS = 40;
/** In characters. */
const COLUMN_WIDTH = { least: 4, mostUnwrapped: 16, most: 60 };

type Render = (token: Token, key: number) => ReactNode;
type Row = Tokens.TableCell[];

export function Table({ table, render }: { table: Tokens.Table; render: Render }): ReactElement {
  const { header, rows } = table;
  const width = header.length;
  const fixed = rows.length > GROUP_ROWS && width <= MAX_FIXED_COLUMNS;
  const dir = directionOf(
    [...header, ...(rows[0] ?? [])].map(({ tokens }) => ({ type: "cell", raw: "", tokens })),
  );
  return (
    <div dir={dir} className="acp-table">
      <ScrollBox className="acp-table-body" label={useLabels().table}>
        <Element
          as="table"
          className={fixed ? "acp-fixed" : undefined}
          style={fixed ? columnsOf(table) : undefined}
        >
          <Element as="thead">{renderRow(header, width, render)}</Element>
          <MemoList
            sizes={GROUP_SIZES}
            start={0}
            end={rows.length}
            item={(at) => <Fragment key={at}>{renderRow(rows[at]!, width, render)}</Fragment>}
            inputs={({ end }) => [rows[end - 1]]}
            wrap={(group, { depth }) =>
              depth === 0 ? <Element as="tbody">{group}</Element> : group
            }
          />
        </Element>
      </ScrollBox>
    </div>
  );
}

function renderRow(cells: Row, width: number, render: Render): ReactElement {
  return (
    <Element as="tr">
      {cells.map((cell, column) => (
        <Element key={column} as={cell.header && cell.text ? "th" : "td"} data-align={cell.align}>
          {cell.tokens.map(render)}
        </Element>
      ))}
      {cells.length < width && <Element as="td" colSpan={width - cells.length} />}
    </Element>
  );
}

function columnsOf({ header, rows }: Tokens.Table): CSSProperties {
  const sample = [header, ...rows.slice(0, GROUP_ROWS)];
  const { least, mostUnwrapped, most } = COLUMN_WIDTH;
  const widths = header.map((_, column) =>
    Math.min(Math.max(least, ...sample.map((row) => row[column]?.text.length ?? 0)), most),
  );
  // Four characters stand for the padding of a cell.
  const narrowest = widths.map((width) => Math.min(width, mostUnwrapped) + 4);
  return {
    gridTemplateColumns: widths
      .map((width, at) => `minmax(${narrowest[at]}ch, ${width}fr)`)
      .join(" "),
    minWidth: `${narrowest.reduce((sum, width) => sum + width)}ch`,
  };
}
