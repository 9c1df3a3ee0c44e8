#!/bin/sh
# Healthy: one query that computes in memory.
sqlite3 :memory: 'with recursive n(i) as (select 1 union all select i + 1 from n limit 4000000) select sum(i) from n'
