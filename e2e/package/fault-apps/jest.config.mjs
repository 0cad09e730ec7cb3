import { withAcp } from "tantra-acp/jest";

export default withAcp({ testEnvironment: "jsdom", testMatch: ["**/*.jest.cjs"] });
