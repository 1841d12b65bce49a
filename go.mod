module github.com/warren/warren

go 1.26.0

require github.com/dlclark/regexp2/v2 v2.18.0
