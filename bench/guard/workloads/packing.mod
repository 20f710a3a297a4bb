# A random sparse packing problem. Its size comes from a data file, and its numbers from --seed.
param rows;
param columns;
param entries;
param row{1..columns, k in 1..entries} := floor((k - 1 + Uniform01()) * rows / entries) + 1;
set A := setof{j in 1..columns, k in 1..entries} (row[j, k], j);
var x{1..columns} >= 0, <= 10;
maximize value: sum{j in 1..columns} Uniform(1, 9) * x[j];
s.t. room{i in 1..rows}: sum{(i, j) in A} Uniform(1, 9) * x[j] <= Uniform(20, 90);
solve;
printf "%.3f\n", value;
end;
