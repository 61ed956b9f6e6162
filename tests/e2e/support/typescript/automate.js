// node automate.js STACK local|inline COMMANDS OPTIONS ENV_VARS, the last three as JSON: runs this
// project through Automation API. A failure prints the error that the caller gets, and exits with 1.

const fs = require("node:fs");
const { LocalWorkspace } = require("@pulumi/pulumi/automation");

// Runs index.ts anew each time that it is called.
async function program() {
    const options = { module: "commonjs", target: "es2020" };
    const code = require("typescript").transpile(fs.readFileSync("index.ts", "utf8"), options);
    new Function("require", "exports", code)(require, {});
}

async function main(stackName, kind, commands, options, envVars) {
    const where = kind === "inline" ? { projectName: "shop", program } : { workDir: __dirname };
    const stack = await LocalWorkspace.selectStack(
        { stackName, ...where },
        { workDir: __dirname, envVars: JSON.parse(envVars) },
    );
    for (const command of JSON.parse(commands)) {
        console.log((await stack[command](JSON.parse(options))).stdout);
    }
}

main(...process.argv.slice(2)).catch((error) => {
    console.log(error.message);
    process.exitCode = 1;
});
