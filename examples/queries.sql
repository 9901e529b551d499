-- Ten questions for the views. Each runs unchanged on Postgres and on SQLite. See docs/sql.md.

-- 1. What awaits review?
SELECT id, statement, coalesce(agent, 'fleet') AS scope, support, refute
FROM hypotheses
WHERE status = 'finding'
ORDER BY support + refute DESC, id;

-- 2. Which tools fail most? Calls with an unknown outcome are outside the rate.
SELECT tool, sum(calls) AS calls, sum(failures) AS failures,
    1.0 * sum(failures) / sum(calls - unknown) AS failure_rate
FROM daily_tools
GROUP BY tool
HAVING sum(calls - unknown) >= 20
ORDER BY failure_rate DESC, tool;

-- 3. How does the failure rate move from day to day?
SELECT day, sum(calls) AS calls, 1.0 * sum(failures) / nullif(sum(calls - unknown), 0) AS failure_rate
FROM daily_tools
GROUP BY day
ORDER BY day;

-- 4. Which errors recur?
SELECT tool, error, count(*) AS failures, count(DISTINCT agent) AS agents
FROM tool_calls
WHERE ok = 0 AND error IS NOT NULL
GROUP BY tool, error
ORDER BY failures DESC, tool, error
LIMIT 20;

-- 5. Which calls speak against each hypothesis?
SELECT e.hypothesis, e.at, e.agent, e.session, c.tool, coalesce(c.path, c.command) AS target
FROM evidence e
JOIN hypotheses h ON h.id = e.hypothesis AND h.revision = e.revision
JOIN tool_calls c ON c.agent = e.agent AND c.event = e.event
WHERE e.supports = 0
ORDER BY e.at DESC, e.hypothesis, e.agent, e.event
LIMIT 50;

-- 6. What is each hypothesis's mean rate per session, for each agent?
SELECT s.hypothesis, s.agent, count(*) AS sessions, avg(1.0 * s.hits / s.trials) AS mean
FROM session_rates s
JOIN hypotheses h ON h.id = s.hypothesis AND h.revision = s.revision
GROUP BY s.hypothesis, s.agent
ORDER BY s.hypothesis, s.agent;

-- 7. What was the rate before each rule was written, and since?
SELECT r.hypothesis, r.text,
    avg(CASE WHEN s.started_at < r.written_at THEN 1.0 * s.hits / s.trials END) AS mean_before,
    avg(CASE WHEN s.started_at >= r.written_at THEN 1.0 * s.hits / s.trials END) AS mean_since
FROM rules r
JOIN hypotheses h ON h.id = r.hypothesis
JOIN session_rates s ON s.hypothesis = h.id AND s.revision = h.revision
WHERE r.state = 'written'
GROUP BY r.hypothesis, r.number, r.text
ORDER BY r.hypothesis, r.number;

-- 8. Who asks the user before looking at anything?
SELECT agent, count(*) AS asks, sum(CASE WHEN evidence_calls = 0 THEN 1 ELSE 0 END) AS without_looking
FROM asks
GROUP BY agent
ORDER BY without_looking DESC, agent;

-- 9. Do models differ in how often their calls fail?
SELECT coalesce(model, '(none)') AS model, count(ok) AS calls, 1 - avg(1.0 * ok) AS failure_rate
FROM tool_calls
GROUP BY coalesce(model, '(none)')
ORDER BY 1;

-- 10. What is the 95% interval of each rate? This is the dashboard's method (docs/statistics.md).
WITH RECURSIVE levels (level) AS (SELECT 1 UNION ALL SELECT level + 1 FROM levels WHERE level < 1000),
stakes (stake) AS (VALUES (0.05), (0.15), (0.35), (0.6), (0.9), (0.99), (0.999)),
shares AS (  -- In thousandths.
    SELECT s.hypothesis, (2000 * s.hits + s.trials) / (2 * s.trials) AS share, count(*) AS sessions
    FROM session_rates s
    JOIN hypotheses h ON h.id = s.hypothesis AND h.revision = s.revision
    GROUP BY 1, 2
),
bets AS (  -- The logarithm of what a purse of 1 becomes, betting on the hits and on the misses.
    SELECT hypothesis, level,
        sum(sessions * ln(1 + CAST(stake AS double precision) * (share - level) / level)) AS on_hits,
        sum(sessions * ln(1 + CAST(stake AS double precision) * (1000 - share - level) / level)) AS on_misses
    FROM shares, levels, stakes
    GROUP BY hypothesis, level, stake
),
wealth AS (  -- Clipped, as exp() would overflow long after the answer is plain.
    SELECT hypothesis, level,
        avg(exp(CASE WHEN on_hits > 50 THEN 50 WHEN on_hits < -50 THEN -50 ELSE on_hits END)) AS on_hits,
        avg(exp(CASE WHEN on_misses > 50 THEN 50 WHEN on_misses < -50 THEN -50 ELSE on_misses END)) AS on_misses
    FROM bets
    GROUP BY hypothesis, level
)
SELECT hypothesis,
    max(CASE WHEN on_hits >= 40 THEN level ELSE 0 END) / 1000.0 AS low,
    (1000 - max(CASE WHEN on_misses >= 40 THEN level ELSE 0 END)) / 1000.0 AS high
FROM wealth
GROUP BY hypothesis
ORDER BY hypothesis;
