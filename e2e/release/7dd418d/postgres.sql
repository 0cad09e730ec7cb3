SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA tantra_acp;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE tantra_acp.commands (
    root_id text NOT NULL COLLATE pg_catalog."C",
    command_id text NOT NULL COLLATE pg_catalog."C",
    fingerprint text NOT NULL
);
CREATE TABLE tantra_acp.events (
    session_id text NOT NULL COLLATE pg_catalog."C",
    seq integer NOT NULL,
    version integer NOT NULL,
    event text NOT NULL
);
CREATE TABLE tantra_acp.format (
    version integer NOT NULL
);
CREATE TABLE tantra_acp.sessions (
    id text NOT NULL COLLATE pg_catalog."C",
    "position" bigint NOT NULL,
    root_id text NOT NULL COLLATE pg_catalog."C",
    agent text NOT NULL,
    labels text[] NOT NULL,
    revision bigint NOT NULL,
    busy boolean NOT NULL,
    header text NOT NULL
);
ALTER TABLE tantra_acp.sessions ALTER COLUMN "position" ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME tantra_acp.sessions_position_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE tantra_acp.trees (
    root_id text NOT NULL COLLATE pg_catalog."C",
    revision bigint DEFAULT 0 NOT NULL,
    worker_id text,
    record text
);
CREATE TABLE tantra_acp.workers (
    id text NOT NULL,
    expires_at timestamp with time zone NOT NULL
);
INSERT INTO tantra_acp.commands VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', '75fa55c7-404b-4351-b354-d60fad0f2bb1', '3da904fe-7704-5020-b0c0-69e49ffbf047');
INSERT INTO tantra_acp.commands VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 'f7c64230-fb88-4e00-b336-92cc3d86d34a', 'fdac5b40-c92f-553f-859a-fd71ed666b4d');
INSERT INTO tantra_acp.commands VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', '5b418066-6c34-45fb-944d-c4bfce3445de', '3da904fe-7704-5020-b0c0-69e49ffbf047');
INSERT INTO tantra_acp.commands VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', '728eca1a-29a2-440a-93d6-07623218593b', 'fa7b50ad-4812-5a06-9588-afa69d6cd3e4');
INSERT INTO tantra_acp.commands VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 'cd62fd9c-381a-4335-9f51-f1133fcba1c8', 'e74af626-6f04-5068-8098-123ed112e0be');
INSERT INTO tantra_acp.commands VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 'a6c195ff-0f1b-4c7e-b71a-36bdde6343b7', 'f6128896-dc80-5384-ae25-df61549901f9');
INSERT INTO tantra_acp.commands VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', '98496b4f-a1de-4ccb-b89a-1650ed09e72e', 'af0530a8-6962-5114-a832-66231cd47cd0');
INSERT INTO tantra_acp.commands VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 'b817da1e-9c97-45c3-9057-f2c29c0a586a', 'f07a5a29-6b31-5ca8-8081-57f90d7790ec');
INSERT INTO tantra_acp.commands VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', '70967a95-0344-48a8-8b01-bf8cec55af34', '2a4269b4-b6db-5ba8-839e-f2b8316bbaa4');
INSERT INTO tantra_acp.commands VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', '238c5511-3da7-4dec-8ba1-6ec82d2e44bd', '7c7ca3fa-2a7e-5a2c-a624-8bd405cd175f');
INSERT INTO tantra_acp.commands VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 'b14ef74a-5f70-4015-815a-d31111723409', '85169af3-686e-56d8-9fb7-23263ffa13d1');
INSERT INTO tantra_acp.commands VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', '1632b521-292b-4163-9ca9-cf4216a130fe', 'c7d76956-c4ff-5c2f-b21d-c017a769c735');
INSERT INTO tantra_acp.commands VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', '0abc1ca0-4558-59e2-86bb-134c790d8214', '49674ad7-4d87-5515-8ad9-a5a376500452');
INSERT INTO tantra_acp.commands VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', '9f3ee562-fbea-515c-90a2-b6410efb29f2', 'bdd8b08a-ae79-5a07-abb9-5d138245aa84');
INSERT INTO tantra_acp.commands VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', '6abff2a1-5d39-506b-ab6b-84f8be675de9', 'c8161883-2d45-5a32-ad49-3ea475280bb5');
INSERT INTO tantra_acp.commands VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', '5d9d55e9-5b90-53b7-8ff2-08bfe5587486', '22368e45-7555-5e58-ab1c-d7a04481bec5');
INSERT INTO tantra_acp.commands VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 'c7ef86e8-b9c7-5d77-aabd-94ddc0b7b0d7', '09e459ff-e776-5972-9243-9853b754c08d');
INSERT INTO tantra_acp.commands VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', '23d2522e-add9-5161-a49e-170a55add6e6', '64503a03-5075-5a3d-a445-f3d4fd06db7b');
INSERT INTO tantra_acp.commands VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 'b0b31e26-2585-5e0d-a89a-5ddfd1548578', '3899a09d-bb3f-5da0-a787-b272f7ea469f');
INSERT INTO tantra_acp.commands VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', '54db5cce-c7fb-4db2-8919-183914232888', 'b676d39a-1b67-54b1-9a07-e9faf9905b4c');
INSERT INTO tantra_acp.commands VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', '14f60316-d379-434b-b822-53f8a2252b3f', 'b4c856c6-7934-55c1-81cc-4158f360e033');
INSERT INTO tantra_acp.commands VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', '0c61e33f-3a4e-4f69-bb6a-3872fa777c9c', '54bc585c-c102-589c-8350-21a03ce12268');
INSERT INTO tantra_acp.commands VALUES ('2f65eb0d-b157-4143-8758-190ad7c007ca', 'a4143f65-b829-4da7-a401-e81ac6c08d4e', '3da904fe-7704-5020-b0c0-69e49ffbf047');
INSERT INTO tantra_acp.commands VALUES ('2f65eb0d-b157-4143-8758-190ad7c007ca', 'aa0853c1-b5bf-4a59-809a-5f60b3fa58b9', '26262403-a61e-55d5-a157-330ef9fa1d3e');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 1, 1, '{"type":"session_created","agent":"assistant","parentId":null}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 2, 1, '{"type":"input_queued","commandId":"75fa55c7-404b-4351-b354-d60fad0f2bb1","input":{"text":"deploy","origin":"user"}}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 3, 1, '{"type":"turn_started","turnId":"75fa55c7-404b-4351-b354-d60fad0f2bb1","agent":"assistant","input":{"text":"deploy","origin":"user"}}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 4, 1, '{"type":"usage_reported","used":3200,"size":200000}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 5, 1, '{"type":"text_delta","text":"The ","sampleId":"30360bf5-e1e3-5b17-936c-19f06ad9f327"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 6, 1, '{"type":"text_delta","text":"build ","sampleId":"30360bf5-e1e3-5b17-936c-19f06ad9f327"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 7, 1, '{"type":"text_delta","text":"is ","sampleId":"30360bf5-e1e3-5b17-936c-19f06ad9f327"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 8, 1, '{"type":"text_delta","text":"green. ","sampleId":"30360bf5-e1e3-5b17-936c-19f06ad9f327"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 9, 1, '{"type":"text_delta","text":"I ","sampleId":"30360bf5-e1e3-5b17-936c-19f06ad9f327"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 10, 1, '{"type":"text_delta","text":"need ","sampleId":"30360bf5-e1e3-5b17-936c-19f06ad9f327"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 11, 1, '{"type":"text_delta","text":"your ","sampleId":"30360bf5-e1e3-5b17-936c-19f06ad9f327"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 12, 1, '{"type":"text_delta","text":"approval ","sampleId":"30360bf5-e1e3-5b17-936c-19f06ad9f327"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 13, 1, '{"type":"text_delta","text":"to ","sampleId":"30360bf5-e1e3-5b17-936c-19f06ad9f327"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 14, 1, '{"type":"text_delta","text":"ship ","sampleId":"30360bf5-e1e3-5b17-936c-19f06ad9f327"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 15, 1, '{"type":"text_delta","text":"it.","sampleId":"30360bf5-e1e3-5b17-936c-19f06ad9f327"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 16, 1, '{"type":"text_part","sampleId":"30360bf5-e1e3-5b17-936c-19f06ad9f327","text":"The build is green. I need your approval to ship it."}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 17, 1, '{"type":"tool_call_requested","callId":"call_1","name":"deploy","args":{"env":"production","version":"1.4.2"},"sampleId":"30360bf5-e1e3-5b17-936c-19f06ad9f327"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 18, 1, '{"type":"ask_raised","askId":"db8bbae3-79e1-5894-bb69-e3c9c1e7d496","request":{"kind":"approval","title":"Run deploy?","body":"{\"env\": \"production\", \"version\": \"1.4.2\"}"},"call":{"sampleId":"30360bf5-e1e3-5b17-936c-19f06ad9f327","callId":"call_1"}}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 19, 1, '{"type":"ask_answered","askId":"db8bbae3-79e1-5894-bb69-e3c9c1e7d496","response":{"kind":"approval","allow":true},"commandId":"f7c64230-fb88-4e00-b336-92cc3d86d34a","othersPending":false}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 20, 1, '{"type":"tool_call_started","callId":"call_1","sampleId":"30360bf5-e1e3-5b17-936c-19f06ad9f327"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 21, 1, '{"type":"tool_progress","callId":"call_1","message":"Uploading the bundle","sampleId":"30360bf5-e1e3-5b17-936c-19f06ad9f327"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 22, 1, '{"type":"tool_progress","callId":"call_1","message":"Switching traffic","sampleId":"30360bf5-e1e3-5b17-936c-19f06ad9f327"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 23, 1, '{"type":"tool_call_completed","callId":"call_1","outcome":"served","result":"1.4.2 is live in production","sampleId":"30360bf5-e1e3-5b17-936c-19f06ad9f327"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 24, 1, '{"type":"text_delta","text":"Deployed.","sampleId":"7888b0ec-8af6-5aaa-bc4c-fdd6e88e65b7"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 25, 1, '{"type":"text_part","sampleId":"7888b0ec-8af6-5aaa-bc4c-fdd6e88e65b7","text":"Deployed."}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 26, 1, '{"type":"turn_completed","stopReason":"completed","turnId":"75fa55c7-404b-4351-b354-d60fad0f2bb1","withdrawnAsks":[]}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 27, 1, '{"type":"input_queued","commandId":"5b418066-6c34-45fb-944d-c4bfce3445de","input":{"text":"deploy","origin":"user"}}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 28, 1, '{"type":"turn_started","turnId":"5b418066-6c34-45fb-944d-c4bfce3445de","agent":"assistant","input":{"text":"deploy","origin":"user"}}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 29, 1, '{"type":"usage_reported","used":6400,"size":200000}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 30, 1, '{"type":"text_delta","text":"The ","sampleId":"5989f15d-29cb-5454-985d-069969addd4d"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 31, 1, '{"type":"text_delta","text":"build ","sampleId":"5989f15d-29cb-5454-985d-069969addd4d"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 32, 1, '{"type":"text_delta","text":"is ","sampleId":"5989f15d-29cb-5454-985d-069969addd4d"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 33, 1, '{"type":"text_delta","text":"green. ","sampleId":"5989f15d-29cb-5454-985d-069969addd4d"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 34, 1, '{"type":"text_delta","text":"I ","sampleId":"5989f15d-29cb-5454-985d-069969addd4d"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 35, 1, '{"type":"text_delta","text":"need ","sampleId":"5989f15d-29cb-5454-985d-069969addd4d"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 36, 1, '{"type":"text_delta","text":"your ","sampleId":"5989f15d-29cb-5454-985d-069969addd4d"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 37, 1, '{"type":"text_delta","text":"approval ","sampleId":"5989f15d-29cb-5454-985d-069969addd4d"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 38, 1, '{"type":"text_delta","text":"to ","sampleId":"5989f15d-29cb-5454-985d-069969addd4d"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 39, 1, '{"type":"text_delta","text":"ship ","sampleId":"5989f15d-29cb-5454-985d-069969addd4d"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 40, 1, '{"type":"text_delta","text":"it.","sampleId":"5989f15d-29cb-5454-985d-069969addd4d"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 41, 1, '{"type":"text_part","sampleId":"5989f15d-29cb-5454-985d-069969addd4d","text":"The build is green. I need your approval to ship it."}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 42, 1, '{"type":"tool_call_requested","callId":"call_1","name":"deploy","args":{"env":"production","version":"1.4.2"},"sampleId":"5989f15d-29cb-5454-985d-069969addd4d"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 43, 1, '{"type":"ask_raised","askId":"2e9b7528-431f-50a1-91f0-b29508ef3671","request":{"kind":"approval","title":"Run deploy?","body":"{\"env\": \"production\", \"version\": \"1.4.2\"}"},"call":{"sampleId":"5989f15d-29cb-5454-985d-069969addd4d","callId":"call_1"}}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 44, 1, '{"type":"ask_answered","askId":"2e9b7528-431f-50a1-91f0-b29508ef3671","response":{"kind":"approval","allow":false},"commandId":"728eca1a-29a2-440a-93d6-07623218593b","othersPending":false}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 45, 1, '{"type":"tool_call_started","callId":"call_1","sampleId":"5989f15d-29cb-5454-985d-069969addd4d"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 46, 1, '{"type":"tool_call_completed","callId":"call_1","outcome":"refused","result":"denied by user","sampleId":"5989f15d-29cb-5454-985d-069969addd4d"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 47, 1, '{"type":"text_delta","text":"Skipped. ","sampleId":"0fc348e8-af2d-5a01-afc3-aadefb4c7b9e"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 48, 1, '{"type":"text_delta","text":"Production ","sampleId":"0fc348e8-af2d-5a01-afc3-aadefb4c7b9e"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 49, 1, '{"type":"text_delta","text":"is ","sampleId":"0fc348e8-af2d-5a01-afc3-aadefb4c7b9e"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 50, 1, '{"type":"text_delta","text":"unchanged.","sampleId":"0fc348e8-af2d-5a01-afc3-aadefb4c7b9e"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 51, 1, '{"type":"text_part","sampleId":"0fc348e8-af2d-5a01-afc3-aadefb4c7b9e","text":"Skipped. Production is unchanged."}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 52, 1, '{"type":"turn_completed","stopReason":"completed","turnId":"5b418066-6c34-45fb-944d-c4bfce3445de","withdrawnAsks":[]}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 53, 1, '{"type":"input_queued","commandId":"cd62fd9c-381a-4335-9f51-f1133fcba1c8","input":{"text":"survey","origin":"user"}}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 54, 1, '{"type":"turn_started","turnId":"cd62fd9c-381a-4335-9f51-f1133fcba1c8","agent":"assistant","input":{"text":"survey","origin":"user"}}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 55, 1, '{"type":"usage_reported","used":9600,"size":200000}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 56, 1, '{"type":"ask_raised","askId":"5c902888-2f01-5c06-8317-e8872edf19d4","request":{"kind":"choice","title":"Which size?","options":["small","medium","large"]}}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 57, 1, '{"type":"ask_answered","askId":"5c902888-2f01-5c06-8317-e8872edf19d4","response":{"kind":"choice","selected":"large"},"commandId":"a6c195ff-0f1b-4c7e-b71a-36bdde6343b7","othersPending":false}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 58, 1, '{"type":"ask_raised","askId":"d37a2ae9-4cc2-559a-8dbd-7d1d949c8867","request":{"kind":"free_text","prompt":"What name goes on the order?"}}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 59, 1, '{"type":"ask_answered","askId":"d37a2ae9-4cc2-559a-8dbd-7d1d949c8867","response":{"kind":"free_text","text":"Zoë 😀"},"commandId":"98496b4f-a1de-4ccb-b89a-1650ed09e72e","othersPending":false}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 60, 1, '{"type":"text_delta","text":"One ","sampleId":"ad929145-1f39-5f6d-ba4e-c62c3e6b7fd1"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 61, 1, '{"type":"text_delta","text":"large ","sampleId":"ad929145-1f39-5f6d-ba4e-c62c3e6b7fd1"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 62, 1, '{"type":"text_delta","text":"for ","sampleId":"ad929145-1f39-5f6d-ba4e-c62c3e6b7fd1"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 63, 1, '{"type":"text_delta","text":"Zoë ","sampleId":"ad929145-1f39-5f6d-ba4e-c62c3e6b7fd1"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 64, 1, '{"type":"text_delta","text":"😀.","sampleId":"ad929145-1f39-5f6d-ba4e-c62c3e6b7fd1"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 65, 1, '{"type":"text_part","sampleId":"ad929145-1f39-5f6d-ba4e-c62c3e6b7fd1","text":"One large for Zoë 😀."}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 66, 1, '{"type":"turn_completed","stopReason":"completed","turnId":"cd62fd9c-381a-4335-9f51-f1133fcba1c8","withdrawnAsks":[]}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 67, 1, '{"type":"input_queued","commandId":"b817da1e-9c97-45c3-9057-f2c29c0a586a","input":{"text":"edit","origin":"user"}}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 68, 1, '{"type":"turn_started","turnId":"b817da1e-9c97-45c3-9057-f2c29c0a586a","agent":"assistant","input":{"text":"edit","origin":"user"}}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 69, 1, '{"type":"usage_reported","used":12800,"size":200000}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 70, 1, '{"type":"tool_call_requested","callId":"call_1","name":"edit","args":{"path":"/project/src/greet.ts"},"title":"Edit greet.ts","kind":"edit","locations":[{"path":"/project/src/greet.ts","line":2}],"content":[{"type":"diff","changes":[{"operation":"modify","path":"/project/src/greet.ts"}],"patch":{"format":"git_patch","text":"diff --git a/project/src/greet.ts b/project/src/greet.ts\n--- a/project/src/greet.ts\n+++ b/project/src/greet.ts\n@@ -1,3 +1,3 @@\n export function greet(name: string) {\n-  return \"Hello \" + name;\n+  return `Hello, ${name}!`;\n }\n"}}],"sampleId":"563e015e-db3f-59ab-8c06-e187b914dbf4"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 71, 1, '{"type":"tool_call_started","callId":"call_1","sampleId":"563e015e-db3f-59ab-8c06-e187b914dbf4"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 72, 1, '{"type":"tool_call_completed","callId":"call_1","outcome":"served","sampleId":"563e015e-db3f-59ab-8c06-e187b914dbf4"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 73, 1, '{"type":"text_delta","text":"`greet` ","sampleId":"d8380f92-8bb0-5396-b7df-43c27a036c01"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 74, 1, '{"type":"text_delta","text":"now ","sampleId":"d8380f92-8bb0-5396-b7df-43c27a036c01"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 75, 1, '{"type":"text_delta","text":"uses ","sampleId":"d8380f92-8bb0-5396-b7df-43c27a036c01"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 76, 1, '{"type":"text_delta","text":"a ","sampleId":"d8380f92-8bb0-5396-b7df-43c27a036c01"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 77, 1, '{"type":"text_delta","text":"template ","sampleId":"d8380f92-8bb0-5396-b7df-43c27a036c01"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 78, 1, '{"type":"text_delta","text":"string.","sampleId":"d8380f92-8bb0-5396-b7df-43c27a036c01"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 79, 1, '{"type":"text_part","sampleId":"d8380f92-8bb0-5396-b7df-43c27a036c01","text":"`greet` now uses a template string."}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 80, 1, '{"type":"turn_completed","stopReason":"completed","turnId":"b817da1e-9c97-45c3-9057-f2c29c0a586a","withdrawnAsks":[]}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 81, 1, '{"type":"input_queued","commandId":"70967a95-0344-48a8-8b01-bf8cec55af34","input":{"text":"plan","origin":"user"}}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 82, 1, '{"type":"turn_started","turnId":"70967a95-0344-48a8-8b01-bf8cec55af34","agent":"assistant","input":{"text":"plan","origin":"user"}}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 83, 1, '{"type":"usage_reported","used":16000,"size":200000}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 84, 1, '{"type":"plan_updated","entries":[{"content":"Read the failing test","priority":"medium","status":"in_progress"},{"content":"Fix the parser","priority":"medium","status":"pending"},{"content":"Run the suite","priority":"medium","status":"pending"}]}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 85, 1, '{"type":"tool_call_requested","callId":"call_1","name":"work","args":{},"title":"Read the failing test","sampleId":"e5cd0eea-9f11-5df6-bb8b-e308b8319825"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 86, 1, '{"type":"tool_call_started","callId":"call_1","sampleId":"e5cd0eea-9f11-5df6-bb8b-e308b8319825"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 87, 1, '{"type":"tool_progress","callId":"call_1","message":"Started","sampleId":"e5cd0eea-9f11-5df6-bb8b-e308b8319825"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 88, 1, '{"type":"tool_progress","callId":"call_1","message":"Nearly there","sampleId":"e5cd0eea-9f11-5df6-bb8b-e308b8319825"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 89, 1, '{"type":"tool_call_completed","callId":"call_1","outcome":"served","result":"done","sampleId":"e5cd0eea-9f11-5df6-bb8b-e308b8319825"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 90, 1, '{"type":"plan_updated","entries":[{"content":"Read the failing test","priority":"medium","status":"completed"},{"content":"Fix the parser","priority":"medium","status":"in_progress"},{"content":"Run the suite","priority":"medium","status":"pending"}]}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 91, 1, '{"type":"tool_call_requested","callId":"call_2","name":"work","args":{},"title":"Fix the parser","sampleId":"0b004286-2625-5457-8c2a-9d9b87b101b7"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 92, 1, '{"type":"tool_call_started","callId":"call_2","sampleId":"0b004286-2625-5457-8c2a-9d9b87b101b7"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 93, 1, '{"type":"tool_progress","callId":"call_2","message":"Started","sampleId":"0b004286-2625-5457-8c2a-9d9b87b101b7"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 94, 1, '{"type":"tool_progress","callId":"call_2","message":"Nearly there","sampleId":"0b004286-2625-5457-8c2a-9d9b87b101b7"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 95, 1, '{"type":"tool_call_completed","callId":"call_2","outcome":"served","result":"done","sampleId":"0b004286-2625-5457-8c2a-9d9b87b101b7"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 96, 1, '{"type":"plan_updated","entries":[{"content":"Read the failing test","priority":"medium","status":"completed"},{"content":"Fix the parser","priority":"medium","status":"completed"},{"content":"Run the suite","priority":"medium","status":"in_progress"}]}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 97, 1, '{"type":"tool_call_requested","callId":"call_3","name":"work","args":{},"title":"Run the suite","sampleId":"bd17411a-83b5-5ca3-82ee-87c70deaed3e"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 98, 1, '{"type":"tool_call_started","callId":"call_3","sampleId":"bd17411a-83b5-5ca3-82ee-87c70deaed3e"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 99, 1, '{"type":"tool_progress","callId":"call_3","message":"Started","sampleId":"bd17411a-83b5-5ca3-82ee-87c70deaed3e"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 100, 1, '{"type":"tool_progress","callId":"call_3","message":"Nearly there","sampleId":"bd17411a-83b5-5ca3-82ee-87c70deaed3e"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 101, 1, '{"type":"tool_call_completed","callId":"call_3","outcome":"served","result":"done","sampleId":"bd17411a-83b5-5ca3-82ee-87c70deaed3e"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 102, 1, '{"type":"plan_updated","entries":[{"content":"Read the failing test","priority":"medium","status":"completed"},{"content":"Fix the parser","priority":"medium","status":"completed"},{"content":"Run the suite","priority":"medium","status":"completed"}]}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 103, 1, '{"type":"text_delta","text":"All ","sampleId":"eb669887-48f3-5e17-9180-950e32b7a399"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 104, 1, '{"type":"text_delta","text":"three ","sampleId":"eb669887-48f3-5e17-9180-950e32b7a399"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 105, 1, '{"type":"text_delta","text":"steps ","sampleId":"eb669887-48f3-5e17-9180-950e32b7a399"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 106, 1, '{"type":"text_delta","text":"are ","sampleId":"eb669887-48f3-5e17-9180-950e32b7a399"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 107, 1, '{"type":"text_delta","text":"done.","sampleId":"eb669887-48f3-5e17-9180-950e32b7a399"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 108, 1, '{"type":"text_part","sampleId":"eb669887-48f3-5e17-9180-950e32b7a399","text":"All three steps are done."}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 109, 1, '{"type":"turn_completed","stopReason":"completed","turnId":"70967a95-0344-48a8-8b01-bf8cec55af34","withdrawnAsks":[]}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 110, 1, '{"type":"input_queued","commandId":"238c5511-3da7-4dec-8ba1-6ec82d2e44bd","input":{"text":"compact","origin":"user"}}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 111, 1, '{"type":"turn_started","turnId":"238c5511-3da7-4dec-8ba1-6ec82d2e44bd","agent":"assistant","input":{"text":"compact","origin":"user"}}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 112, 1, '{"type":"usage_reported","used":19200,"size":200000}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 113, 1, '{"type":"usage_reported","used":188000,"size":200000}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 114, 1, '{"type":"text_delta","text":"The ","sampleId":"b0af8db2-015e-515d-b6c8-3d04a9f77b2e"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 115, 1, '{"type":"text_delta","text":"context ","sampleId":"b0af8db2-015e-515d-b6c8-3d04a9f77b2e"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 116, 1, '{"type":"text_delta","text":"is ","sampleId":"b0af8db2-015e-515d-b6c8-3d04a9f77b2e"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 117, 1, '{"type":"text_delta","text":"nearly ","sampleId":"b0af8db2-015e-515d-b6c8-3d04a9f77b2e"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 118, 1, '{"type":"text_delta","text":"full, ","sampleId":"b0af8db2-015e-515d-b6c8-3d04a9f77b2e"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 119, 1, '{"type":"text_delta","text":"so ","sampleId":"b0af8db2-015e-515d-b6c8-3d04a9f77b2e"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 120, 1, '{"type":"text_delta","text":"I ","sampleId":"b0af8db2-015e-515d-b6c8-3d04a9f77b2e"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 121, 1, '{"type":"text_delta","text":"will ","sampleId":"b0af8db2-015e-515d-b6c8-3d04a9f77b2e"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 122, 1, '{"type":"text_delta","text":"summarise ","sampleId":"b0af8db2-015e-515d-b6c8-3d04a9f77b2e"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 123, 1, '{"type":"text_delta","text":"what ","sampleId":"b0af8db2-015e-515d-b6c8-3d04a9f77b2e"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 124, 1, '{"type":"text_delta","text":"came ","sampleId":"b0af8db2-015e-515d-b6c8-3d04a9f77b2e"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 125, 1, '{"type":"text_delta","text":"before.","sampleId":"b0af8db2-015e-515d-b6c8-3d04a9f77b2e"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 126, 1, '{"type":"text_part","sampleId":"b0af8db2-015e-515d-b6c8-3d04a9f77b2e","text":"The context is nearly full, so I will summarise what came before."}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 127, 1, '{"type":"compaction_applied","summary":"The user has been trying out the demo. Nothing is left open."}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 128, 1, '{"type":"usage_reported","used":2400,"size":200000}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 129, 1, '{"type":"text_delta","text":"Compacted.","sampleId":"bb7f7551-2091-5d0b-af9e-338f25ed5db8"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 130, 1, '{"type":"text_part","sampleId":"bb7f7551-2091-5d0b-af9e-338f25ed5db8","text":"Compacted."}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 131, 1, '{"type":"turn_completed","stopReason":"completed","turnId":"238c5511-3da7-4dec-8ba1-6ec82d2e44bd","withdrawnAsks":[]}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 132, 1, '{"type":"input_queued","commandId":"b14ef74a-5f70-4015-815a-d31111723409","input":{"text":"fail","origin":"user"}}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 133, 1, '{"type":"turn_started","turnId":"b14ef74a-5f70-4015-815a-d31111723409","agent":"assistant","input":{"text":"fail","origin":"user"}}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 134, 1, '{"type":"usage_reported","used":22400,"size":200000}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 135, 1, '{"type":"text_delta","text":"Let ","sampleId":"22132909-645d-5080-bf43-61e00bafe49b"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 136, 1, '{"type":"text_delta","text":"me ","sampleId":"22132909-645d-5080-bf43-61e00bafe49b"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 137, 1, '{"type":"text_delta","text":"look ","sampleId":"22132909-645d-5080-bf43-61e00bafe49b"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 138, 1, '{"type":"text_delta","text":"that ","sampleId":"22132909-645d-5080-bf43-61e00bafe49b"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 139, 1, '{"type":"text_delta","text":"up","sampleId":"22132909-645d-5080-bf43-61e00bafe49b"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 140, 1, '{"type":"text_part","sampleId":"22132909-645d-5080-bf43-61e00bafe49b","text":"Let me look that up"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 141, 1, '{"type":"turn_failed","error":"The model provider is overloaded","turnId":"b14ef74a-5f70-4015-815a-d31111723409","withdrawnAsks":[]}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 142, 1, '{"type":"input_queued","commandId":"1632b521-292b-4163-9ca9-cf4216a130fe","input":{"text":"team","origin":"user"}}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 143, 1, '{"type":"turn_started","turnId":"1632b521-292b-4163-9ca9-cf4216a130fe","agent":"assistant","input":{"text":"team","origin":"user"}}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 144, 1, '{"type":"usage_reported","used":25600,"size":200000}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 145, 1, '{"type":"text_delta","text":"I ","sampleId":"93df46bb-b8c5-5bff-bda5-e1b33333b1f5"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 146, 1, '{"type":"text_delta","text":"will ","sampleId":"93df46bb-b8c5-5bff-bda5-e1b33333b1f5"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 147, 1, '{"type":"text_delta","text":"split ","sampleId":"93df46bb-b8c5-5bff-bda5-e1b33333b1f5"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 148, 1, '{"type":"text_delta","text":"this ","sampleId":"93df46bb-b8c5-5bff-bda5-e1b33333b1f5"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 149, 1, '{"type":"text_delta","text":"between ","sampleId":"93df46bb-b8c5-5bff-bda5-e1b33333b1f5"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 150, 1, '{"type":"text_delta","text":"two ","sampleId":"93df46bb-b8c5-5bff-bda5-e1b33333b1f5"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 151, 1, '{"type":"text_delta","text":"agents.","sampleId":"93df46bb-b8c5-5bff-bda5-e1b33333b1f5"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 152, 1, '{"type":"text_part","sampleId":"93df46bb-b8c5-5bff-bda5-e1b33333b1f5","text":"I will split this between two agents."}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 153, 1, '{"type":"child_created","sampleId":"7f5805ec-af60-5759-a62a-9c892608dd5e","callId":"family_1","childId":"73a13d14-d139-50b3-a379-bd11df25e8f7","agent":"researcher","input":"Find out why the build is slow."}');
INSERT INTO tantra_acp.events VALUES ('73a13d14-d139-50b3-a379-bd11df25e8f7', 1, 1, '{"type":"session_created","agent":"researcher","parentId":"8c53f06d-56f1-4633-aa0e-1ffe0c0277ca"}');
INSERT INTO tantra_acp.events VALUES ('73a13d14-d139-50b3-a379-bd11df25e8f7', 2, 1, '{"type":"input_queued","commandId":"0abc1ca0-4558-59e2-86bb-134c790d8214","input":{"origin":"spawn","senderId":"8c53f06d-56f1-4633-aa0e-1ffe0c0277ca","text":"Find out why the build is slow."}}');
INSERT INTO tantra_acp.events VALUES ('73a13d14-d139-50b3-a379-bd11df25e8f7', 3, 1, '{"type":"turn_started","turnId":"0abc1ca0-4558-59e2-86bb-134c790d8214","agent":"researcher","input":{"origin":"spawn","senderId":"8c53f06d-56f1-4633-aa0e-1ffe0c0277ca","text":"Find out why the build is slow."}}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 154, 1, '{"type":"child_created","sampleId":"ce35a9a0-61da-59a4-8413-bb00792c490e","callId":"family_2","childId":"b8481bc0-728f-5d19-a70a-43e96eba6b07","agent":"writer","input":"Draft the release notes."}');
INSERT INTO tantra_acp.events VALUES ('b8481bc0-728f-5d19-a70a-43e96eba6b07', 1, 1, '{"type":"session_created","agent":"writer","parentId":"8c53f06d-56f1-4633-aa0e-1ffe0c0277ca"}');
INSERT INTO tantra_acp.events VALUES ('b8481bc0-728f-5d19-a70a-43e96eba6b07', 2, 1, '{"type":"input_queued","commandId":"9f3ee562-fbea-515c-90a2-b6410efb29f2","input":{"origin":"spawn","senderId":"8c53f06d-56f1-4633-aa0e-1ffe0c0277ca","text":"Draft the release notes."}}');
INSERT INTO tantra_acp.events VALUES ('b8481bc0-728f-5d19-a70a-43e96eba6b07', 3, 1, '{"type":"turn_started","turnId":"9f3ee562-fbea-515c-90a2-b6410efb29f2","agent":"writer","input":{"origin":"spawn","senderId":"8c53f06d-56f1-4633-aa0e-1ffe0c0277ca","text":"Draft the release notes."}}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 155, 1, '{"type":"turn_completed","stopReason":"completed","turnId":"1632b521-292b-4163-9ca9-cf4216a130fe","withdrawnAsks":[]}');
INSERT INTO tantra_acp.events VALUES ('73a13d14-d139-50b3-a379-bd11df25e8f7', 4, 1, '{"type":"text_delta","text":"I ","sampleId":"789b0371-a06f-51da-ae17-6e14294aec7a"}');
INSERT INTO tantra_acp.events VALUES ('b8481bc0-728f-5d19-a70a-43e96eba6b07', 4, 1, '{"type":"text_delta","text":"Version ","sampleId":"d261c85a-78ba-5536-a882-803f9a38cc89"}');
INSERT INTO tantra_acp.events VALUES ('73a13d14-d139-50b3-a379-bd11df25e8f7', 5, 1, '{"type":"text_delta","text":"need ","sampleId":"789b0371-a06f-51da-ae17-6e14294aec7a"}');
INSERT INTO tantra_acp.events VALUES ('b8481bc0-728f-5d19-a70a-43e96eba6b07', 5, 1, '{"type":"text_delta","text":"1.4.2 ","sampleId":"d261c85a-78ba-5536-a882-803f9a38cc89"}');
INSERT INTO tantra_acp.events VALUES ('73a13d14-d139-50b3-a379-bd11df25e8f7', 6, 1, '{"type":"text_delta","text":"measurements ","sampleId":"789b0371-a06f-51da-ae17-6e14294aec7a"}');
INSERT INTO tantra_acp.events VALUES ('b8481bc0-728f-5d19-a70a-43e96eba6b07', 6, 1, '{"type":"text_delta","text":"starts ","sampleId":"d261c85a-78ba-5536-a882-803f9a38cc89"}');
INSERT INTO tantra_acp.events VALUES ('73a13d14-d139-50b3-a379-bd11df25e8f7', 7, 1, '{"type":"text_delta","text":"before ","sampleId":"789b0371-a06f-51da-ae17-6e14294aec7a"}');
INSERT INTO tantra_acp.events VALUES ('b8481bc0-728f-5d19-a70a-43e96eba6b07', 7, 1, '{"type":"text_delta","text":"faster, ","sampleId":"d261c85a-78ba-5536-a882-803f9a38cc89"}');
INSERT INTO tantra_acp.events VALUES ('73a13d14-d139-50b3-a379-bd11df25e8f7', 8, 1, '{"type":"text_delta","text":"I ","sampleId":"789b0371-a06f-51da-ae17-6e14294aec7a"}');
INSERT INTO tantra_acp.events VALUES ('b8481bc0-728f-5d19-a70a-43e96eba6b07', 8, 1, '{"type":"text_delta","text":"and ","sampleId":"d261c85a-78ba-5536-a882-803f9a38cc89"}');
INSERT INTO tantra_acp.events VALUES ('73a13d14-d139-50b3-a379-bd11df25e8f7', 9, 1, '{"type":"text_delta","text":"can ","sampleId":"789b0371-a06f-51da-ae17-6e14294aec7a"}');
INSERT INTO tantra_acp.events VALUES ('b8481bc0-728f-5d19-a70a-43e96eba6b07', 9, 1, '{"type":"text_delta","text":"fixes ","sampleId":"d261c85a-78ba-5536-a882-803f9a38cc89"}');
INSERT INTO tantra_acp.events VALUES ('73a13d14-d139-50b3-a379-bd11df25e8f7', 10, 1, '{"type":"text_delta","text":"say ","sampleId":"789b0371-a06f-51da-ae17-6e14294aec7a"}');
INSERT INTO tantra_acp.events VALUES ('b8481bc0-728f-5d19-a70a-43e96eba6b07', 10, 1, '{"type":"text_delta","text":"a ","sampleId":"d261c85a-78ba-5536-a882-803f9a38cc89"}');
INSERT INTO tantra_acp.events VALUES ('73a13d14-d139-50b3-a379-bd11df25e8f7', 11, 1, '{"type":"text_delta","text":"anything.","sampleId":"789b0371-a06f-51da-ae17-6e14294aec7a"}');
INSERT INTO tantra_acp.events VALUES ('b8481bc0-728f-5d19-a70a-43e96eba6b07', 11, 1, '{"type":"text_delta","text":"crash ","sampleId":"d261c85a-78ba-5536-a882-803f9a38cc89"}');
INSERT INTO tantra_acp.events VALUES ('73a13d14-d139-50b3-a379-bd11df25e8f7', 12, 1, '{"type":"text_part","sampleId":"789b0371-a06f-51da-ae17-6e14294aec7a","text":"I need measurements before I can say anything."}');
INSERT INTO tantra_acp.events VALUES ('73a13d14-d139-50b3-a379-bd11df25e8f7', 13, 1, '{"type":"child_created","sampleId":"e48dff43-684c-5b3b-8b08-54663c19ff0a","callId":"family_1","childId":"757f337a-8c8f-5f9b-9ed7-6a4f2669dc2d","agent":"profiler","input":"Profile the build."}');
INSERT INTO tantra_acp.events VALUES ('757f337a-8c8f-5f9b-9ed7-6a4f2669dc2d', 1, 1, '{"type":"session_created","agent":"profiler","parentId":"73a13d14-d139-50b3-a379-bd11df25e8f7"}');
INSERT INTO tantra_acp.events VALUES ('757f337a-8c8f-5f9b-9ed7-6a4f2669dc2d', 2, 1, '{"type":"input_queued","commandId":"6abff2a1-5d39-506b-ab6b-84f8be675de9","input":{"origin":"spawn","senderId":"73a13d14-d139-50b3-a379-bd11df25e8f7","text":"Profile the build."}}');
INSERT INTO tantra_acp.events VALUES ('757f337a-8c8f-5f9b-9ed7-6a4f2669dc2d', 3, 1, '{"type":"turn_started","turnId":"6abff2a1-5d39-506b-ab6b-84f8be675de9","agent":"profiler","input":{"origin":"spawn","senderId":"73a13d14-d139-50b3-a379-bd11df25e8f7","text":"Profile the build."}}');
INSERT INTO tantra_acp.events VALUES ('73a13d14-d139-50b3-a379-bd11df25e8f7', 14, 1, '{"type":"turn_completed","stopReason":"completed","turnId":"0abc1ca0-4558-59e2-86bb-134c790d8214","withdrawnAsks":[]}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 156, 1, '{"type":"input_queued","commandId":"5d9d55e9-5b90-53b7-8ff2-08bfe5587486","input":{"origin":"turn_ended","senderId":"73a13d14-d139-50b3-a379-bd11df25e8f7","senderName":"researcher","text":"[agent 73a13d14-d139-50b3-a379-bd11df25e8f7 turn ended] {\"child_id\":\"73a13d14-d139-50b3-a379-bd11df25e8f7\",\"outcome\":\"completed\",\"stop_reason\":\"completed\",\"turn_id\":\"0abc1ca0-4558-59e2-86bb-134c790d8214\"}"}}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 157, 1, '{"type":"turn_started","turnId":"5d9d55e9-5b90-53b7-8ff2-08bfe5587486","agent":"assistant","input":{"origin":"turn_ended","senderId":"73a13d14-d139-50b3-a379-bd11df25e8f7","senderName":"researcher","text":"[agent 73a13d14-d139-50b3-a379-bd11df25e8f7 turn ended] {\"child_id\":\"73a13d14-d139-50b3-a379-bd11df25e8f7\",\"outcome\":\"completed\",\"stop_reason\":\"completed\",\"turn_id\":\"0abc1ca0-4558-59e2-86bb-134c790d8214\"}"}}');
INSERT INTO tantra_acp.events VALUES ('b8481bc0-728f-5d19-a70a-43e96eba6b07', 12, 1, '{"type":"text_delta","text":"on ","sampleId":"d261c85a-78ba-5536-a882-803f9a38cc89"}');
INSERT INTO tantra_acp.events VALUES ('757f337a-8c8f-5f9b-9ed7-6a4f2669dc2d', 4, 1, '{"type":"tool_call_requested","callId":"call_1","name":"profile","args":{},"sampleId":"81e878de-be9e-5755-8e58-b8dfcbb32ce2"}');
INSERT INTO tantra_acp.events VALUES ('757f337a-8c8f-5f9b-9ed7-6a4f2669dc2d', 5, 1, '{"type":"tool_call_started","callId":"call_1","sampleId":"81e878de-be9e-5755-8e58-b8dfcbb32ce2"}');
INSERT INTO tantra_acp.events VALUES ('757f337a-8c8f-5f9b-9ed7-6a4f2669dc2d', 6, 1, '{"type":"tool_progress","callId":"call_1","message":"Cold build","sampleId":"81e878de-be9e-5755-8e58-b8dfcbb32ce2"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 158, 1, '{"type":"turn_completed","stopReason":"completed","turnId":"5d9d55e9-5b90-53b7-8ff2-08bfe5587486","withdrawnAsks":[]}');
INSERT INTO tantra_acp.events VALUES ('b8481bc0-728f-5d19-a70a-43e96eba6b07', 13, 1, '{"type":"text_delta","text":"empty ","sampleId":"d261c85a-78ba-5536-a882-803f9a38cc89"}');
INSERT INTO tantra_acp.events VALUES ('b8481bc0-728f-5d19-a70a-43e96eba6b07', 14, 1, '{"type":"text_delta","text":"files.","sampleId":"d261c85a-78ba-5536-a882-803f9a38cc89"}');
INSERT INTO tantra_acp.events VALUES ('b8481bc0-728f-5d19-a70a-43e96eba6b07', 15, 1, '{"type":"text_part","sampleId":"d261c85a-78ba-5536-a882-803f9a38cc89","text":"Version 1.4.2 starts faster, and fixes a crash on empty files."}');
INSERT INTO tantra_acp.events VALUES ('b8481bc0-728f-5d19-a70a-43e96eba6b07', 16, 1, '{"type":"message_sent","sampleId":"ba1ee22c-1bfb-5a54-8a1c-ab9cd53b19d8","callId":"family_1","recipientId":"8c53f06d-56f1-4633-aa0e-1ffe0c0277ca","text":"\"The release notes are drafted.\"","finished":true}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 159, 1, '{"type":"input_queued","commandId":"c7ef86e8-b9c7-5d77-aabd-94ddc0b7b0d7","input":{"origin":"finished","senderId":"b8481bc0-728f-5d19-a70a-43e96eba6b07","senderName":"writer","text":"[agent b8481bc0-728f-5d19-a70a-43e96eba6b07 finished] \"The release notes are drafted.\""}}');
INSERT INTO tantra_acp.events VALUES ('b8481bc0-728f-5d19-a70a-43e96eba6b07', 17, 1, '{"type":"turn_completed","stopReason":"finished","turnId":"9f3ee562-fbea-515c-90a2-b6410efb29f2","withdrawnAsks":[]}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 160, 1, '{"type":"turn_started","turnId":"c7ef86e8-b9c7-5d77-aabd-94ddc0b7b0d7","agent":"assistant","input":{"origin":"finished","senderId":"b8481bc0-728f-5d19-a70a-43e96eba6b07","senderName":"writer","text":"[agent b8481bc0-728f-5d19-a70a-43e96eba6b07 finished] \"The release notes are drafted.\""}}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 161, 1, '{"type":"text_delta","text":"One ","sampleId":"ae3271d3-9892-5e21-978d-769727f8f92d"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 162, 1, '{"type":"text_delta","text":"of ","sampleId":"ae3271d3-9892-5e21-978d-769727f8f92d"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 163, 1, '{"type":"text_delta","text":"my ","sampleId":"ae3271d3-9892-5e21-978d-769727f8f92d"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 164, 1, '{"type":"text_delta","text":"team ","sampleId":"ae3271d3-9892-5e21-978d-769727f8f92d"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 165, 1, '{"type":"text_delta","text":"has ","sampleId":"ae3271d3-9892-5e21-978d-769727f8f92d"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 166, 1, '{"type":"text_delta","text":"reported: ","sampleId":"ae3271d3-9892-5e21-978d-769727f8f92d"}');
INSERT INTO tantra_acp.events VALUES ('757f337a-8c8f-5f9b-9ed7-6a4f2669dc2d', 7, 1, '{"type":"tool_progress","callId":"call_1","message":"Warm build","sampleId":"81e878de-be9e-5755-8e58-b8dfcbb32ce2"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 167, 1, '{"type":"text_delta","text":"\"The ","sampleId":"ae3271d3-9892-5e21-978d-769727f8f92d"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 168, 1, '{"type":"text_delta","text":"release ","sampleId":"ae3271d3-9892-5e21-978d-769727f8f92d"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 169, 1, '{"type":"text_delta","text":"notes ","sampleId":"ae3271d3-9892-5e21-978d-769727f8f92d"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 170, 1, '{"type":"text_delta","text":"are ","sampleId":"ae3271d3-9892-5e21-978d-769727f8f92d"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 171, 1, '{"type":"text_delta","text":"drafted.\"","sampleId":"ae3271d3-9892-5e21-978d-769727f8f92d"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 172, 1, '{"type":"text_part","sampleId":"ae3271d3-9892-5e21-978d-769727f8f92d","text":"One of my team has reported: \"The release notes are drafted.\""}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 173, 1, '{"type":"turn_completed","stopReason":"completed","turnId":"c7ef86e8-b9c7-5d77-aabd-94ddc0b7b0d7","withdrawnAsks":[]}');
INSERT INTO tantra_acp.events VALUES ('757f337a-8c8f-5f9b-9ed7-6a4f2669dc2d', 8, 1, '{"type":"tool_call_completed","callId":"call_1","outcome":"served","result":"type checking: 41 s","sampleId":"81e878de-be9e-5755-8e58-b8dfcbb32ce2"}');
INSERT INTO tantra_acp.events VALUES ('757f337a-8c8f-5f9b-9ed7-6a4f2669dc2d', 9, 1, '{"type":"message_sent","sampleId":"5e912cd2-1989-5960-9ece-40973ed26201","callId":"family_1","recipientId":"73a13d14-d139-50b3-a379-bd11df25e8f7","text":"\"Type checking takes 41 of the 50 seconds.\"","finished":true}');
INSERT INTO tantra_acp.events VALUES ('73a13d14-d139-50b3-a379-bd11df25e8f7', 15, 1, '{"type":"input_queued","commandId":"23d2522e-add9-5161-a49e-170a55add6e6","input":{"origin":"finished","senderId":"757f337a-8c8f-5f9b-9ed7-6a4f2669dc2d","senderName":"profiler","text":"[agent 757f337a-8c8f-5f9b-9ed7-6a4f2669dc2d finished] \"Type checking takes 41 of the 50 seconds.\""}}');
INSERT INTO tantra_acp.events VALUES ('757f337a-8c8f-5f9b-9ed7-6a4f2669dc2d', 10, 1, '{"type":"turn_completed","stopReason":"finished","turnId":"6abff2a1-5d39-506b-ab6b-84f8be675de9","withdrawnAsks":[]}');
INSERT INTO tantra_acp.events VALUES ('73a13d14-d139-50b3-a379-bd11df25e8f7', 16, 1, '{"type":"turn_started","turnId":"23d2522e-add9-5161-a49e-170a55add6e6","agent":"researcher","input":{"origin":"finished","senderId":"757f337a-8c8f-5f9b-9ed7-6a4f2669dc2d","senderName":"profiler","text":"[agent 757f337a-8c8f-5f9b-9ed7-6a4f2669dc2d finished] \"Type checking takes 41 of the 50 seconds.\""}}');
INSERT INTO tantra_acp.events VALUES ('73a13d14-d139-50b3-a379-bd11df25e8f7', 17, 1, '{"type":"message_sent","sampleId":"24fa5bfc-90e1-568b-a067-2a015468b75c","callId":"family_1","recipientId":"8c53f06d-56f1-4633-aa0e-1ffe0c0277ca","text":"\"The build is slow because of type checking.\"","finished":true}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 174, 1, '{"type":"input_queued","commandId":"b0b31e26-2585-5e0d-a89a-5ddfd1548578","input":{"origin":"finished","senderId":"73a13d14-d139-50b3-a379-bd11df25e8f7","senderName":"researcher","text":"[agent 73a13d14-d139-50b3-a379-bd11df25e8f7 finished] \"The build is slow because of type checking.\""}}');
INSERT INTO tantra_acp.events VALUES ('73a13d14-d139-50b3-a379-bd11df25e8f7', 18, 1, '{"type":"turn_completed","stopReason":"finished","turnId":"23d2522e-add9-5161-a49e-170a55add6e6","withdrawnAsks":[]}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 175, 1, '{"type":"turn_started","turnId":"b0b31e26-2585-5e0d-a89a-5ddfd1548578","agent":"assistant","input":{"origin":"finished","senderId":"73a13d14-d139-50b3-a379-bd11df25e8f7","senderName":"researcher","text":"[agent 73a13d14-d139-50b3-a379-bd11df25e8f7 finished] \"The build is slow because of type checking.\""}}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 176, 1, '{"type":"text_delta","text":"One ","sampleId":"96e6fd0e-5d85-5e8e-8e19-521aec1b352e"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 177, 1, '{"type":"text_delta","text":"of ","sampleId":"96e6fd0e-5d85-5e8e-8e19-521aec1b352e"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 178, 1, '{"type":"text_delta","text":"my ","sampleId":"96e6fd0e-5d85-5e8e-8e19-521aec1b352e"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 179, 1, '{"type":"text_delta","text":"team ","sampleId":"96e6fd0e-5d85-5e8e-8e19-521aec1b352e"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 180, 1, '{"type":"text_delta","text":"has ","sampleId":"96e6fd0e-5d85-5e8e-8e19-521aec1b352e"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 181, 1, '{"type":"text_delta","text":"reported: ","sampleId":"96e6fd0e-5d85-5e8e-8e19-521aec1b352e"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 182, 1, '{"type":"text_delta","text":"\"The ","sampleId":"96e6fd0e-5d85-5e8e-8e19-521aec1b352e"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 183, 1, '{"type":"text_delta","text":"build ","sampleId":"96e6fd0e-5d85-5e8e-8e19-521aec1b352e"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 184, 1, '{"type":"text_delta","text":"is ","sampleId":"96e6fd0e-5d85-5e8e-8e19-521aec1b352e"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 185, 1, '{"type":"text_delta","text":"slow ","sampleId":"96e6fd0e-5d85-5e8e-8e19-521aec1b352e"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 186, 1, '{"type":"text_delta","text":"because ","sampleId":"96e6fd0e-5d85-5e8e-8e19-521aec1b352e"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 187, 1, '{"type":"text_delta","text":"of ","sampleId":"96e6fd0e-5d85-5e8e-8e19-521aec1b352e"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 188, 1, '{"type":"text_delta","text":"type ","sampleId":"96e6fd0e-5d85-5e8e-8e19-521aec1b352e"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 189, 1, '{"type":"text_delta","text":"checking.\"","sampleId":"96e6fd0e-5d85-5e8e-8e19-521aec1b352e"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 190, 1, '{"type":"text_part","sampleId":"96e6fd0e-5d85-5e8e-8e19-521aec1b352e","text":"One of my team has reported: \"The build is slow because of type checking.\""}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 191, 1, '{"type":"turn_completed","stopReason":"completed","turnId":"b0b31e26-2585-5e0d-a89a-5ddfd1548578","withdrawnAsks":[]}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 192, 1, '{"type":"input_queued","commandId":"54db5cce-c7fb-4db2-8919-183914232888","input":{"text":"@coder write a greeting","origin":"user"}}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 193, 1, '{"type":"turn_started","turnId":"54db5cce-c7fb-4db2-8919-183914232888","agent":"assistant","input":{"text":"@coder write a greeting","origin":"user"}}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 194, 1, '{"type":"tool_call_requested","callId":"coder/call_1","name":"write","args":{"path":"/project/src/hello.ts"},"title":"Write hello.ts","kind":"edit","content":[{"type":"diff","changes":[{"operation":"add","path":"/project/src/hello.ts"}],"patch":{"format":"git_patch","text":"diff --git a/project/src/hello.ts b/project/src/hello.ts\nnew file mode 100644\n--- /dev/null\n+++ b/project/src/hello.ts\n@@ -0,0 +1,1 @@\n+export const hello = (name: string) => `Hello, ${name}!`;\n"}}],"author":"coder","sampleId":"5d48c73c-f15a-5c8e-9026-b18a9372457a"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 195, 1, '{"type":"tool_call_started","callId":"coder/call_1","author":"coder","sampleId":"5d48c73c-f15a-5c8e-9026-b18a9372457a"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 196, 1, '{"type":"tool_call_completed","callId":"coder/call_1","outcome":"served","author":"coder","sampleId":"5d48c73c-f15a-5c8e-9026-b18a9372457a"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 197, 1, '{"type":"text_delta","text":"I ","author":"coder","sampleId":"9244d232-6688-567f-b677-2e471338764c"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 198, 1, '{"type":"text_delta","text":"wrote ","author":"coder","sampleId":"9244d232-6688-567f-b677-2e471338764c"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 199, 1, '{"type":"text_delta","text":"`hello.ts`. ","author":"coder","sampleId":"9244d232-6688-567f-b677-2e471338764c"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 200, 1, '{"type":"text_delta","text":"Ask ","author":"coder","sampleId":"9244d232-6688-567f-b677-2e471338764c"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 201, 1, '{"type":"text_delta","text":"the ","author":"coder","sampleId":"9244d232-6688-567f-b677-2e471338764c"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 202, 1, '{"type":"text_delta","text":"reviewer ","author":"coder","sampleId":"9244d232-6688-567f-b677-2e471338764c"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 203, 1, '{"type":"text_delta","text":"to ","author":"coder","sampleId":"9244d232-6688-567f-b677-2e471338764c"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 204, 1, '{"type":"text_delta","text":"check ","author":"coder","sampleId":"9244d232-6688-567f-b677-2e471338764c"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 205, 1, '{"type":"text_delta","text":"it.","author":"coder","sampleId":"9244d232-6688-567f-b677-2e471338764c"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 206, 1, '{"type":"text_part","sampleId":"9244d232-6688-567f-b677-2e471338764c","text":"I wrote `hello.ts`. Ask the reviewer to check it.","author":"coder"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 207, 1, '{"type":"turn_completed","stopReason":"completed","turnId":"54db5cce-c7fb-4db2-8919-183914232888","withdrawnAsks":[]}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 208, 1, '{"type":"input_queued","commandId":"14f60316-d379-434b-b822-53f8a2252b3f","input":{"text":"slow","origin":"user"}}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 209, 1, '{"type":"turn_started","turnId":"14f60316-d379-434b-b822-53f8a2252b3f","agent":"assistant","input":{"text":"slow","origin":"user"}}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 210, 1, '{"type":"usage_reported","used":41600,"size":200000}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 211, 1, '{"type":"text_delta","text":"Counting ","sampleId":"e470cf4f-b632-56cc-8583-7d3835936386"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 212, 1, '{"type":"text_delta","text":"until ","sampleId":"e470cf4f-b632-56cc-8583-7d3835936386"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 213, 1, '{"type":"text_delta","text":"you ","sampleId":"e470cf4f-b632-56cc-8583-7d3835936386"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 214, 1, '{"type":"text_delta","text":"stop ","sampleId":"e470cf4f-b632-56cc-8583-7d3835936386"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 215, 1, '{"type":"text_delta","text":"me: ","sampleId":"e470cf4f-b632-56cc-8583-7d3835936386"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 216, 1, '{"type":"text_delta","text":"1 ","sampleId":"e470cf4f-b632-56cc-8583-7d3835936386"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 217, 1, '{"type":"text_delta","text":"2 ","sampleId":"e470cf4f-b632-56cc-8583-7d3835936386"}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 218, 1, '{"type":"cancellation_requested","commandId":"0c61e33f-3a4e-4f69-bb6a-3872fa777c9c","targets":{"8c53f06d-56f1-4633-aa0e-1ffe0c0277ca":["14f60316-d379-434b-b822-53f8a2252b3f"]}}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 219, 1, '{"type":"text_part","sampleId":"e470cf4f-b632-56cc-8583-7d3835936386","text":"Counting until you stop me: 1 2 "}');
INSERT INTO tantra_acp.events VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 220, 1, '{"type":"turn_cancelled","turnId":"14f60316-d379-434b-b822-53f8a2252b3f","withdrawnAsks":[]}');
INSERT INTO tantra_acp.events VALUES ('2f65eb0d-b157-4143-8758-190ad7c007ca', 1, 1, '{"type":"session_created","agent":"assistant","parentId":null}');
INSERT INTO tantra_acp.events VALUES ('2f65eb0d-b157-4143-8758-190ad7c007ca', 2, 1, '{"type":"input_queued","commandId":"a4143f65-b829-4da7-a401-e81ac6c08d4e","input":{"text":"deploy","origin":"user"}}');
INSERT INTO tantra_acp.events VALUES ('2f65eb0d-b157-4143-8758-190ad7c007ca', 3, 1, '{"type":"turn_started","turnId":"a4143f65-b829-4da7-a401-e81ac6c08d4e","agent":"assistant","input":{"text":"deploy","origin":"user"}}');
INSERT INTO tantra_acp.events VALUES ('2f65eb0d-b157-4143-8758-190ad7c007ca', 4, 1, '{"type":"usage_reported","used":3200,"size":200000}');
INSERT INTO tantra_acp.events VALUES ('2f65eb0d-b157-4143-8758-190ad7c007ca', 5, 1, '{"type":"text_delta","text":"The ","sampleId":"2bc555a1-d994-525c-b991-5bf22e6ea987"}');
INSERT INTO tantra_acp.events VALUES ('2f65eb0d-b157-4143-8758-190ad7c007ca', 6, 1, '{"type":"text_delta","text":"build ","sampleId":"2bc555a1-d994-525c-b991-5bf22e6ea987"}');
INSERT INTO tantra_acp.events VALUES ('2f65eb0d-b157-4143-8758-190ad7c007ca', 7, 1, '{"type":"text_delta","text":"is ","sampleId":"2bc555a1-d994-525c-b991-5bf22e6ea987"}');
INSERT INTO tantra_acp.events VALUES ('2f65eb0d-b157-4143-8758-190ad7c007ca', 8, 1, '{"type":"text_delta","text":"green. ","sampleId":"2bc555a1-d994-525c-b991-5bf22e6ea987"}');
INSERT INTO tantra_acp.events VALUES ('2f65eb0d-b157-4143-8758-190ad7c007ca', 9, 1, '{"type":"text_delta","text":"I ","sampleId":"2bc555a1-d994-525c-b991-5bf22e6ea987"}');
INSERT INTO tantra_acp.events VALUES ('2f65eb0d-b157-4143-8758-190ad7c007ca', 10, 1, '{"type":"text_delta","text":"need ","sampleId":"2bc555a1-d994-525c-b991-5bf22e6ea987"}');
INSERT INTO tantra_acp.events VALUES ('2f65eb0d-b157-4143-8758-190ad7c007ca', 11, 1, '{"type":"text_delta","text":"your ","sampleId":"2bc555a1-d994-525c-b991-5bf22e6ea987"}');
INSERT INTO tantra_acp.events VALUES ('2f65eb0d-b157-4143-8758-190ad7c007ca', 12, 1, '{"type":"text_delta","text":"approval ","sampleId":"2bc555a1-d994-525c-b991-5bf22e6ea987"}');
INSERT INTO tantra_acp.events VALUES ('2f65eb0d-b157-4143-8758-190ad7c007ca', 13, 1, '{"type":"text_delta","text":"to ","sampleId":"2bc555a1-d994-525c-b991-5bf22e6ea987"}');
INSERT INTO tantra_acp.events VALUES ('2f65eb0d-b157-4143-8758-190ad7c007ca', 14, 1, '{"type":"text_delta","text":"ship ","sampleId":"2bc555a1-d994-525c-b991-5bf22e6ea987"}');
INSERT INTO tantra_acp.events VALUES ('2f65eb0d-b157-4143-8758-190ad7c007ca', 15, 1, '{"type":"text_delta","text":"it.","sampleId":"2bc555a1-d994-525c-b991-5bf22e6ea987"}');
INSERT INTO tantra_acp.events VALUES ('2f65eb0d-b157-4143-8758-190ad7c007ca', 16, 1, '{"type":"text_part","sampleId":"2bc555a1-d994-525c-b991-5bf22e6ea987","text":"The build is green. I need your approval to ship it."}');
INSERT INTO tantra_acp.events VALUES ('2f65eb0d-b157-4143-8758-190ad7c007ca', 17, 1, '{"type":"tool_call_requested","callId":"call_1","name":"deploy","args":{"env":"production","version":"1.4.2"},"sampleId":"2bc555a1-d994-525c-b991-5bf22e6ea987"}');
INSERT INTO tantra_acp.events VALUES ('2f65eb0d-b157-4143-8758-190ad7c007ca', 18, 1, '{"type":"ask_raised","askId":"7bccc2d3-1e0e-541e-b1b5-ba7ce1b7ff48","request":{"kind":"approval","title":"Run deploy?","body":"{\"env\": \"production\", \"version\": \"1.4.2\"}"},"call":{"sampleId":"2bc555a1-d994-525c-b991-5bf22e6ea987","callId":"call_1"}}');
INSERT INTO tantra_acp.events VALUES ('2f65eb0d-b157-4143-8758-190ad7c007ca', 19, 1, '{"type":"input_queued","commandId":"aa0853c1-b5bf-4a59-809a-5f60b3fa58b9","input":{"text":"stream 3","origin":"user"}}');
INSERT INTO tantra_acp.format VALUES (1);
INSERT INTO tantra_acp.sessions OVERRIDING SYSTEM VALUE VALUES ('757f337a-8c8f-5f9b-9ed7-6a4f2669dc2d', 135, '8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 'profiler', '{ZMG53NjgbvesxCM1FkAwOZtyBJaW-uZYW6cm9xoRgfg}', 157, false, '{"rootId":"8c53f06d-56f1-4633-aa0e-1ffe0c0277ca","parentId":"73a13d14-d139-50b3-a379-bd11df25e8f7","depth":2,"name":null,"title":null,"model":null,"updatedAt":"2026-12-26T09:55:09.593Z","status":"idle","finished":true,"usage":null,"configOptions":[],"config":{},"memory":{},"revision":157,"lastSeq":10,"spawnSeq":13,"stateSeq":10,"inbox":[],"turn":null,"turnCount":1,"lastTurn":{"type":"turn_completed","stopReason":"finished"},"pendingAsks":[],"unfinishedChildren":0,"id":"757f337a-8c8f-5f9b-9ed7-6a4f2669dc2d","agent":"profiler","metadata":{"acp_cwd":"/"},"createdAt":"2026-12-26T09:55:09.069Z"}');
INSERT INTO tantra_acp.sessions OVERRIDING SYSTEM VALUE VALUES ('b8481bc0-728f-5d19-a70a-43e96eba6b07', 115, '8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 'writer', '{ZMG53NjgbvesxCM1FkAwOZtyBJaW-uZYW6cm9xoRgfg}', 142, false, '{"rootId":"8c53f06d-56f1-4633-aa0e-1ffe0c0277ca","parentId":"8c53f06d-56f1-4633-aa0e-1ffe0c0277ca","depth":1,"name":null,"title":null,"model":null,"updatedAt":"2026-12-26T09:55:09.165Z","status":"idle","finished":true,"usage":null,"configOptions":[],"config":{},"memory":{},"revision":142,"lastSeq":17,"spawnSeq":154,"stateSeq":17,"inbox":[],"turn":null,"turnCount":1,"lastTurn":{"type":"turn_completed","stopReason":"finished"},"pendingAsks":[],"unfinishedChildren":0,"id":"b8481bc0-728f-5d19-a70a-43e96eba6b07","agent":"writer","metadata":{"acp_cwd":"/"},"createdAt":"2026-12-26T09:55:08.850Z"}');
INSERT INTO tantra_acp.sessions OVERRIDING SYSTEM VALUE VALUES ('73a13d14-d139-50b3-a379-bd11df25e8f7', 112, '8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 'researcher', '{ZMG53NjgbvesxCM1FkAwOZtyBJaW-uZYW6cm9xoRgfg}', 159, false, '{"rootId":"8c53f06d-56f1-4633-aa0e-1ffe0c0277ca","parentId":"8c53f06d-56f1-4633-aa0e-1ffe0c0277ca","depth":1,"name":null,"title":null,"model":null,"updatedAt":"2026-12-26T09:55:09.669Z","status":"idle","finished":true,"usage":null,"configOptions":[],"config":{},"memory":{},"revision":159,"lastSeq":18,"spawnSeq":153,"stateSeq":18,"inbox":[],"turn":null,"turnCount":2,"lastTurn":{"type":"turn_completed","stopReason":"finished"},"pendingAsks":[],"unfinishedChildren":0,"id":"73a13d14-d139-50b3-a379-bd11df25e8f7","agent":"researcher","metadata":{"acp_cwd":"/"},"createdAt":"2026-12-26T09:55:08.837Z"}');
INSERT INTO tantra_acp.sessions OVERRIDING SYSTEM VALUE VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 1, '8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 'assistant', '{ZMG53NjgbvesxCM1FkAwOZtyBJaW-uZYW6cm9xoRgfg}', 200, false, '{"rootId":"8c53f06d-56f1-4633-aa0e-1ffe0c0277ca","parentId":null,"depth":0,"name":null,"title":"deploy","model":"demo-smart","updatedAt":"2026-12-26T09:55:12.044Z","status":"idle","finished":false,"usage":{"used":41600,"size":200000},"configOptions":[],"config":{},"memory":{"addressed":"coder"},"revision":200,"lastSeq":220,"spawnSeq":null,"stateSeq":220,"inbox":[],"turn":null,"turnCount":13,"lastTurn":{"type":"turn_cancelled"},"pendingAsks":[],"unfinishedChildren":0,"id":"8c53f06d-56f1-4633-aa0e-1ffe0c0277ca","agent":"assistant","metadata":{"acp_cwd":"/"},"createdAt":"2026-12-26T09:55:00.333Z"}');
INSERT INTO tantra_acp.sessions OVERRIDING SYSTEM VALUE VALUES ('2f65eb0d-b157-4143-8758-190ad7c007ca', 207, '2f65eb0d-b157-4143-8758-190ad7c007ca', 'assistant', '{ZMG53NjgbvesxCM1FkAwOZtyBJaW-uZYW6cm9xoRgfg}', 18, true, '{"rootId":"2f65eb0d-b157-4143-8758-190ad7c007ca","parentId":null,"depth":0,"name":null,"title":"deploy","model":"demo-fast","updatedAt":"2026-12-26T09:55:13.455Z","status":"awaiting_input","finished":false,"usage":{"used":3200,"size":200000},"configOptions":[],"config":{},"memory":{},"revision":18,"lastSeq":19,"spawnSeq":null,"stateSeq":18,"inbox":[{"commandId":"aa0853c1-b5bf-4a59-809a-5f60b3fa58b9","seq":19,"length":8}],"turn":{"id":"a4143f65-b829-4da7-a401-e81ac6c08d4e","seq":3,"cancelled":false,"open":{"call 2bc555a1-d994-525c-b991-5bf22e6ea987 call_1":17}},"turnCount":1,"lastTurn":null,"pendingAsks":[{"askId":"7bccc2d3-1e0e-541e-b1b5-ba7ce1b7ff48","seq":18,"revision":17}],"unfinishedChildren":0,"id":"2f65eb0d-b157-4143-8758-190ad7c007ca","agent":"assistant","metadata":{"acp_cwd":"/"},"createdAt":"2026-12-26T09:55:13.100Z"}');
INSERT INTO tantra_acp.trees VALUES ('8c53f06d-56f1-4633-aa0e-1ffe0c0277ca', 200, 'a04c7c6d-8fbb-4f28-a8d6-e27b607bd61b', '{"rootId":"8c53f06d-56f1-4633-aa0e-1ffe0c0277ca","revision":200,"writer":{"epoch":1,"holder":{"claimId":"5521bbeb-6e25-488d-b0c0-57e826d42828","workerId":"a04c7c6d-8fbb-4f28-a8d6-e27b607bd61b","clientId":"7e029a2b-be6e-4e20-87cc-0f59e85c2a22"}},"lease":{"workerId":"a04c7c6d-8fbb-4f28-a8d6-e27b607bd61b","lastCommit":224},"deleted":false}');
INSERT INTO tantra_acp.trees VALUES ('2f65eb0d-b157-4143-8758-190ad7c007ca', 18, 'a04c7c6d-8fbb-4f28-a8d6-e27b607bd61b', '{"rootId":"2f65eb0d-b157-4143-8758-190ad7c007ca","revision":18,"writer":{"epoch":1,"holder":{"claimId":"da991174-e700-4d86-bc5e-3e92a9c216dc","workerId":"a04c7c6d-8fbb-4f28-a8d6-e27b607bd61b","clientId":"7e029a2b-be6e-4e20-87cc-0f59e85c2a22"}},"lease":{"workerId":"a04c7c6d-8fbb-4f28-a8d6-e27b607bd61b","lastCommit":240},"deleted":false}');
INSERT INTO tantra_acp.workers VALUES ('a04c7c6d-8fbb-4f28-a8d6-e27b607bd61b', '2026-12-26 09:55:25.318719+00');
SELECT pg_catalog.setval('tantra_acp.sessions_position_seq', 223, true);
ALTER TABLE ONLY tantra_acp.commands
    ADD CONSTRAINT commands_pkey PRIMARY KEY (root_id, command_id);
ALTER TABLE ONLY tantra_acp.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (session_id, seq);
ALTER TABLE ONLY tantra_acp.sessions
    ADD CONSTRAINT sessions_pkey PRIMARY KEY (id);
ALTER TABLE ONLY tantra_acp.trees
    ADD CONSTRAINT trees_pkey PRIMARY KEY (root_id);
ALTER TABLE ONLY tantra_acp.workers
    ADD CONSTRAINT workers_pkey PRIMARY KEY (id);
CREATE INDEX busy_sessions ON tantra_acp.sessions USING btree (root_id) WHERE busy;
CREATE INDEX roots_by_age ON tantra_acp.sessions USING btree ("position") WHERE (id = root_id);
CREATE INDEX roots_by_label ON tantra_acp.sessions USING gin (labels) WHERE (id = root_id);
CREATE INDEX sessions_by_tree ON tantra_acp.sessions USING btree (root_id);
