import type { ReactElement, ReactNode } from "react";
import "tantra-acp/ui.css";
import "./desk.css";

export const metadata = { title: "Support desk" };

export default function RootLayout({ children }: { children: ReactNode }): ReactElement {
  return (
    <html lang="en">
      <body>{children}</body>
    </html>
  );
}
