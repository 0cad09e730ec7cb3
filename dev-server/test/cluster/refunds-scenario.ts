import { scenario } from "tantra-acp/server";

/** The prompt says how many refunds to ask for at once. */
export default scenario(
  async (t) => {
    const refunds = Array.from({ length: Number(t.text) }, (_, sum) =>
      t.tool({ name: "refund", input: { sum }, approval: true }),
    );
    const allowed = (await Promise.all(refunds)).filter((refund) => refund.allowed);
    await t.say([`${allowed.length} refunded`]);
  },
  { durable: true },
);
