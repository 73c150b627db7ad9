PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE devices (
    id INTEGER PRIMARY KEY,
    platform TEXT NOT NULL,
    vendor TEXT NOT NULL,
    name TEXT NOT NULL,
    compute_units INTEGER NOT NULL,
    driver TEXT NOT NULL,
    limits TEXT,  -- NULL for a label
    UNIQUE (name, platform, vendor, compute_units, driver)
);
INSERT INTO devices VALUES(1,'Portable Computing Language','AuthenticAMD','pthread-skylake-avx512-AMD EPYC',2,'3.1+debian','{"compute_units":2,"driver":"3.1+debian","extensions":["cl_khr_byte_addressable_store","cl_khr_global_int32_base_atomics","cl_khr_global_int32_extended_atomics","cl_khr_local_int32_base_atomics","cl_khr_local_int32_extended_atomics","cl_khr_3d_image_writes","cl_khr_command_buffer","cl_khr_spir","cl_khr_int64_base_atomics","cl_khr_int64_extended_atomics","cl_khr_fp64"],"fp64":true,"global_mem_size":23126052864,"local_mem_size":1048576,"make":"amd","max_alloc_size":8589934592,"max_image_sides":[16384,2048],"max_work_group_size":4096,"max_work_item_sizes":[4096,4096,4096],"name":"pthread-skylake-avx512-AMD EPYC","platform":"Portable Computing Language","type":"cpu","vendor":"AuthenticAMD"}');
INSERT INTO devices VALUES(2,'','','a label',0,'',NULL);
CREATE TABLE kernels (
    spec TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    hash TEXT NOT NULL,
    kind TEXT NOT NULL,
    definition TEXT NOT NULL,
    registered_us INTEGER NOT NULL
);
INSERT INTO kernels VALUES('d5d955c26781310d78225bc159829517','twice','12e642a1917ae0c1dfa3062e65b60b59','spec','{"constraints":[],"data":{},"main":"twice.toml","params":[],"texts":{"twice.cl":"kernel void twice(global float* y, global const float* x, uint n) {\n    if (get_global_id(0) < n) y[get_global_id(0)] = 2 * x[get_global_id(0)];\n}\n","twice.toml":"name = \"twice\"\nsource = \"twice.cl\"\n[problem]\nn = 1024\n[params]\ntpb = [8, 16]\n[buffers]\nx = { role = \"in\", type = \"float\", size = \"n\" }\ny = { role = \"out\", type = \"float\", size = \"n\" }\n[[launch]]\nkernel = \"twice\"\nargs = [\"y\", \"x\", \"uint(n)\"]\ngroups = [\"ceil_div(n, tpb)\"]\nlocal = [\"tpb\"]\n[[reference]]\nkernel = \"twice\"\nargs = [\"y\", \"x\", \"uint(n)\"]\nglobal = [\"n\"]\n"}}',1798210824351092);
INSERT INTO kernels VALUES('974e5e92d98633780fa48c96d7e81644','tiles','b32eaa04e443c6ebf604779f85a49639','study','{"constraints":["tile <= 2"],"data":{},"main":"","params":[{"name":"tile","values":[1,2,4]}],"texts":{}}',1798210827712836);
CREATE TABLE trials (
    problem INTEGER NOT NULL REFERENCES problems ON DELETE CASCADE,
    config TEXT NOT NULL,
    status TEXT NOT NULL,
    time_us REAL,
    repeats INTEGER NOT NULL,
    evidence TEXT NOT NULL,
    date_us INTEGER NOT NULL, checks INTEGER NOT NULL DEFAULT 0, judge TEXT NOT NULL DEFAULT '', imported INTEGER NOT NULL DEFAULT 0, resources TEXT NOT NULL DEFAULT '',
    PRIMARY KEY (problem, config)
) WITHOUT ROWID;
INSERT INTO trials VALUES(1,'{"tpb":16}','ok',2.9231250000000001953,120,'',1798210826966526,0,'',0,'');
INSERT INTO trials VALUES(1,'{"tpb":8}','ok',16.369375000000001563,120,'',1798210826809299,0,'',0,'');
INSERT INTO trials VALUES(3,'{"tile":1}','ok',10.0,0,'',1798210827721049,0,'',0,'');
INSERT INTO trials VALUES(3,'{"tile":2}','ok',5.0,0,'',1798210827724916,0,'',0,'');
CREATE TABLE races (
    id INTEGER PRIMARY KEY,
    problem INTEGER NOT NULL REFERENCES problems ON DELETE CASCADE,
    date_us INTEGER NOT NULL,
    config TEXT NOT NULL,  -- of the winner
    time_us REAL NOT NULL,
    default_time_us REAL,
    checked_against TEXT NOT NULL,
    exact_only INTEGER NOT NULL,
    entries TEXT NOT NULL
, checks INTEGER NOT NULL DEFAULT 0, judge TEXT NOT NULL DEFAULT '', constraints TEXT NOT NULL DEFAULT '', sizes TEXT NOT NULL DEFAULT '', launches TEXT NOT NULL DEFAULT '[]');
INSERT INTO races VALUES(1,1,1798210827296696,'{"tpb":16}',1.9334999999999999964,2.939375000000000071,'reference',0,'[{"config":{"tpb":16},"repeats":1104,"status":"ok","time_us":1.9335},{"config":{"tpb":8},"repeats":312,"status":"ok","time_us":2.939375}]',0,'','','','[]');
INSERT INTO races VALUES(2,3,1798210827728958,'{"tile":2}',5.0,10.0,'client',1,'[{"config":{"tile":2},"status":"ok","time_us":5.0},{"config":{"tile":1},"status":"ok","time_us":10.0}]',0,'','','','[]');
CREATE TABLE launches (  -- Configs that are on a device now
    problem INTEGER PRIMARY KEY REFERENCES problems ON DELETE CASCADE,
    config TEXT NOT NULL,
    boot TEXT NOT NULL
);
CREATE TABLE jobs (
    id INTEGER PRIMARY KEY,
    ended INTEGER NOT NULL,
    content TEXT NOT NULL
);
INSERT INTO jobs VALUES(1,1,replace('{"elapsed_s":2.847951596,"job":1,"order":{"background":false,"budget":null,"budget_s":null,"device":{"compute_units":2,"driver":"3.1+debian","name":"pthread-skylake-avx512-AMD EPYC","platform":"Portable Computing Language","vendor":"AuthenticAMD"},"fresh":false,"inputs":{},"kernel":"twice","problem":{"n":1024},"seed":0,"shard":[0,1],"spec":"d5d955c26781310d78225bc159829517","strategy":"auto","timeout_s":null,"twin":0},"outcome":{"checked_against":"reference","config":{"tpb":16},"counts":{"build_failed":0,"crashed":0,"launch_failed":0,"ok":2,"timeout":0,"wrong":0},"default_config":{"tpb":8},"default_time_us":2.939375,"device":{"compute_units":2,"driver":"3.1+debian","name":"pthread-skylake-avx512-AMD EPYC","platform":"Portable Computing Language","vendor":"AuthenticAMD"},"elapsed_s":2.847680132,"exact_only":false,"job":1,"kernel":"twice","metrics":{},"new_trials":2,"notes":[],"problem":{"n":1024},"source":"tuned","space_size":2,"spent":{"building_s":1.891466984,"checking_s":0.027474770000000003,"preparing_s":0.24729929900000008,"running_s":0.6474219240000002,"searching_s":0.00033712099999999996},"stopped":"exhausted","strategy":"exhaustive","time_us":1.9335,"tuned_for":{"n":1024}},"started_us":1798210824452769,"status":{"background":false,"best":{"config":{"tpb":16},"status":"ok","time_us":2.923125},"counts":{"build_failed":0,"crashed":0,"launch_failed":0,"ok":2,"timeout":0,"wrong":0},"default_time_us":16.369375,"device":{"compute_units":2,"driver":"3.1+debian","name":"pthread-skylake-avx512-AMD EPYC","platform":"Portable Computing Language","vendor":"AuthenticAMD"},"elapsed_s":2.847951596,"job":1,"kernel":"twice","left_s":null,"phase":"","planned":2,"problem":{"n":1024},"space_size":2,"state":"done","strategy":"exhaustive","trials":2}}\n','\n',char(10)));
CREATE TABLE IF NOT EXISTS "problems" (
    id INTEGER PRIMARY KEY,
    kernel TEXT NOT NULL,
    hash TEXT NOT NULL,
    device INTEGER NOT NULL REFERENCES devices,
    problem TEXT NOT NULL,
    inputs TEXT,  -- buffer: content hash
    pin TEXT,
    study TEXT,             -- the id of the version that was last opened for it
    open_any_size INTEGER,  -- not NULL while a Study has yet to name its winner
    UNIQUE (kernel, hash, problem, device)
);
INSERT INTO problems VALUES(1,'twice','12e642a1917ae0c1dfa3062e65b60b59',1,'{"n":1024}',NULL,NULL,NULL,NULL);
INSERT INTO problems VALUES(2,'twice','12e642a1917ae0c1dfa3062e65b60b59',1,'{"n":64}',NULL,'{"tpb":16}',NULL,NULL);
INSERT INTO problems VALUES(3,'tiles','b32eaa04e443c6ebf604779f85a49639',2,'{"n":64}',NULL,NULL,NULL,NULL);
CREATE TABLE forgotten (  -- What the files of the setting `imports` must not bring back
    kernel TEXT NOT NULL,
    hash TEXT NOT NULL,
    problem TEXT NOT NULL,
    device INTEGER NOT NULL REFERENCES devices,
    date_us INTEGER NOT NULL,
    PRIMARY KEY (kernel, hash, problem, device)
) WITHOUT ROWID;
CREATE TABLE size_models (
    kernel TEXT NOT NULL,
    hash TEXT NOT NULL,
    device INTEGER NOT NULL REFERENCES devices,
    choices TEXT NOT NULL,
    results TEXT NOT NULL,  -- A hash of what it was learned from
    model TEXT NOT NULL,
    PRIMARY KEY (kernel, hash, device, choices)
);
CREATE INDEX failed_trials ON trials (config, date_us) WHERE status != 'ok';
CREATE INDEX races_by_problem ON races (problem, date_us);
COMMIT;
PRAGMA application_id = 1802794350;
PRAGMA user_version = 3;
