import { Component, type ReactNode } from "react";

interface BoundaryProps {
  /** What is being rendered. A new value gets a new try. */
  subject: unknown;
  fallback: ReactNode;
  children: ReactNode;
}

interface BoundaryState {
  subject: unknown;
  failed: boolean;
}

/** Keeps a failure to render from reaching the rest of the page. */
export class Boundary extends Component<BoundaryProps, BoundaryState> {
  override state = { subject: this.props.subject, failed: false };

  static getDerivedStateFromError(error: unknown): Partial<BoundaryState> {
    // React trips over a text node that a browser's translator has replaced. Mounting anew cures it.
    const isMisplaced =
      error instanceof DOMException && /removeChild|insertBefore/.test(error.message);
    return { failed: !isMisplaced };
  }

  static getDerivedStateFromProps(
    { subject }: BoundaryProps,
    state: BoundaryState,
  ): BoundaryState | null {
    return subject === state.subject ? null : { subject, failed: false };
  }

  override render(): ReactNode {
    return this.state.failed ? this.props.fallback : this.props.children;
  }
}
