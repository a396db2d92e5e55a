// Stands in for your login tool.
console.log(process.env[`${process.argv[2].toUpperCase()}_TOKEN`]);
